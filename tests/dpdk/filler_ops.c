/* A mempool driver that takes PLACES places in DPDK's table of ops, as "filler0" and so on. */
#include <errno.h>
#include <rte_mempool.h>
#include <stdio.h>

#ifndef PLACES
#define PLACES 1
#endif

static int create(__rte_unused struct rte_mempool* pool) { return -ENOTSUP; }
static int put(__rte_unused struct rte_mempool* pool, __rte_unused void* const* table,
               __rte_unused unsigned count) {
  return -ENOTSUP;
}
static int get(struct rte_mempool* pool, void** table, unsigned count) {
  return put(pool, table, count);
}
static unsigned count_free(__rte_unused const struct rte_mempool* pool) { return 0; }

RTE_INIT(fill) {
  struct rte_mempool_ops ops = {
      .alloc = create, .enqueue = put, .dequeue = get, .get_count = count_free};
  for (int place = 0; place < PLACES; ++place) {
    snprintf(ops.name, sizeof ops.name, "filler%d", place);
    rte_mempool_register_ops(&ops);
  }
}
