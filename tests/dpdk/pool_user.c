/* A DPDK application that knows nothing of uzone. Usage: pool_user EAL-ARGUMENTS -- SCENE */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_launch.h>
#include <rte_mbuf.h>
#include <rte_mbuf_pool_ops.h>
#include <rte_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMbufs = 1000, kCache = 256, kPairs = 1000 };

static struct rte_mempool* pool;

/* Prints how many mbufs this lcore could get, and frees them. */
static int take_all(void* unused) {
  (void)unused;
  struct rte_mbuf* mbufs[kMbufs + 1];
  unsigned count = 0;
  while (count <= kMbufs && (mbufs[count] = rte_pktmbuf_alloc(pool)) != NULL) ++count;
  printf("got %u, leaving %u\n", count, rte_mempool_avail_count(pool));
  while (count > 0) rte_pktmbuf_free(mbufs[--count]);
  return 0;
}

static void take_all_on_two_lcores(void) {
  rte_eal_mp_remote_launch(take_all, NULL, SKIP_MAIN);
  rte_eal_mp_wait_lcore();
  take_all(NULL);
}

static void* make_pairs(void* unused) {
  for (int pair = 0; pair < kPairs; ++pair) rte_pktmbuf_free(rte_pktmbuf_alloc(pool));
  return unused;
}

static void make_pairs_without_an_lcore(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, make_pairs, NULL);
  pthread_join(thread, NULL);
}

static void free_twice(void) {
  struct rte_mbuf* const mbuf = rte_pktmbuf_alloc(pool);
  printf("mbuf %p\n", (void*)mbuf);
  fflush(stdout);
  rte_pktmbuf_free(mbuf);
  rte_pktmbuf_free(mbuf);
}

/* The array is too short for any of these gets, as it is in DPDK's own tests. */
static void ask_for_too_many(void) {
  const unsigned counts[] = {kMbufs + 1, 8 * kMbufs, INT_MAX, 1U << 31, UINT_MAX};
  static void* objects[9 * kMbufs];
  for (size_t i = 0; i < RTE_DIM(counts); ++i)
    printf("%d ", rte_mempool_get_bulk(pool, objects, counts[i]));
  size_t written = 0;
  for (size_t i = 0; i < RTE_DIM(objects); ++i) written += objects[i] != NULL;
  printf("wrote %zu, then %d\n", written, rte_mempool_get_bulk(pool, objects, kMbufs));
}

static void list_ops(void) {
  for (unsigned i = 0; i < rte_mempool_ops_table.num_ops; ++i)
    printf("ops %s\n", rte_mempool_ops_table.ops[i].name);
}

#ifdef PRETENDED_VERSION
const char* rte_version(void) { return PRETENDED_VERSION; }
#endif

/* A real secondary process needs huge pages, so these scenes only say that they are one. */
static bool is_secondary;
#ifndef IS_STATIC
enum rte_proc_type_t rte_eal_process_type(void) {
  return is_secondary ? RTE_PROC_SECONDARY : RTE_PROC_PRIMARY;
}
#endif

/* As a secondary finds a pool: it has its ops, but this process never called them to make it. */
static void use_anothers_pool(void) {
  struct rte_mempool* const found = rte_mempool_create_empty("found", kMbufs, 64, 0, 0, 0, 0);
  rte_mempool_set_ops_byname(found, rte_mbuf_best_mempool_ops(), NULL);
  void* object = NULL;
  rte_mempool_get(found, &object);
}

static const struct {
  const char* name;
  void (*play)(void);
} scenes[] = {
    {"take-all", take_all_on_two_lcores},
    {"no-lcore", make_pairs_without_an_lcore},
    {"free-twice", free_twice},
    {"too-many", ask_for_too_many},
    {"list-ops", list_ops},
};

int main(int argc, char** argv) {
  const char* const scene = argv[argc - 1];
  if (rte_eal_init(argc, argv) < 0) return 2;
  const char* const late_driver = getenv("LATE_DRIVER");
  if (late_driver != NULL && dlopen(late_driver, RTLD_NOW) == NULL) return 2;
  if (strcmp(scene, "secondary-uses") == 0) use_anothers_pool();
  is_secondary = strcmp(scene, "secondary-makes") == 0;
  pool = rte_pktmbuf_pool_create("packets", kMbufs, kCache, 0, 256, SOCKET_ID_ANY);
  if (pool == NULL) rte_exit(1, "no pool: %s\n", rte_strerror(rte_errno));
  for (size_t i = 0; i < RTE_DIM(scenes); ++i) {
    if (strcmp(scenes[i].name, scene) != 0) continue;
    scenes[i].play();
    rte_mempool_free(pool);
    return rte_eal_cleanup();
  }
  return 2;
}
