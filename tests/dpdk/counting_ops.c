/* The mempool ops "counting": DPDK's own ring, which prints how often the cache in front of it
 * called it between the pool's making and its freeing. */
#include <rte_mempool.h>
#include <stdio.h>
#include <string.h>

static struct rte_mempool_ops ring;
static bool is_counting;
static unsigned long calls, objects;

static void count(unsigned moved) {
  if (!is_counting) return;
  __atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&objects, moved, __ATOMIC_RELAXED);
}

static int get(struct rte_mempool* pool, void** table, unsigned moved) {
  count(moved);
  return ring.dequeue(pool, table, moved);
}

static int put(struct rte_mempool* pool, void* const* table, unsigned moved) {
  count(moved);
  return ring.enqueue(pool, table, moved);
}

static void on_event(enum rte_mempool_event event, struct rte_mempool* pool, void* unused) {
  (void)unused;
  is_counting = event == RTE_MEMPOOL_EVENT_READY;
  if (!is_counting) printf("%s: %lu calls moved %lu objects\n", pool->name, calls, objects);
}

static int create(struct rte_mempool* pool) {
  for (unsigned i = 0; i < rte_mempool_ops_table.num_ops; ++i) {
    if (strcmp(rte_mempool_ops_table.ops[i].name, "ring_mp_mc") == 0)
      ring = rte_mempool_ops_table.ops[i];
  }
  rte_mempool_event_callback_register(on_event, NULL);
  return ring.alloc(pool);
}

static void destroy(struct rte_mempool* pool) { ring.free(pool); }

static unsigned count_free(const struct rte_mempool* pool) { return ring.get_count(pool); }

static const struct rte_mempool_ops counting = {.name = "counting",
                                                .alloc = create,
                                                .free = destroy,
                                                .enqueue = put,
                                                .dequeue = get,
                                                .get_count = count_free};
RTE_MEMPOOL_REGISTER_OPS(counting);
