/* Prints the nanoseconds that two things take on the mbuf pool that the EAL arguments choose. */
#include <pthread.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_mbuf.h>
#include <stdio.h>
#include <stdlib.h>

enum { kMbufs = 8191, kCache = 512, kRepeats = 200000 };

static struct rte_mempool* pool;

static void print_time_since(uint64_t start) {
  printf("ns %f\n", 1e9 * (double)(rte_rdtsc() - start) / (double)rte_get_tsc_hz() / kRepeats);
}

static void* time_pairs(void* unused) {
  const uint64_t start = rte_rdtsc();
  for (int pair = 0; pair < kRepeats; ++pair) {
    void* object = NULL;
    if (rte_mempool_get(pool, &object) != 0) abort();
    rte_mempool_put(pool, object);
  }
  print_time_since(start);
  return unused;
}

int main(int argc, char** argv) {
  if (rte_eal_init(argc, argv) < 0) return 2;
  pool = rte_pktmbuf_pool_create("timed", kMbufs, kCache, 0, 256, SOCKET_ID_ANY);
  if (pool == NULL) return 1;

  pthread_t without_lcore_id;
  pthread_create(&without_lcore_id, NULL, time_pairs, NULL);
  pthread_join(without_lcore_id, NULL);

  const uint64_t start = rte_rdtsc();
  for (int call = 0; call < kRepeats; ++call) {
    if (rte_mempool_avail_count(pool) != kMbufs) abort();
  }
  print_time_since(start);
  return 0;
}
