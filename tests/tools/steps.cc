// gdb steps through calls(), and must see each value of `reached`.
#include <urcu/urcu-memb.h>
#include <uzone/zone/burst.h>

volatile int reached;

extern "C" [[gnu::noinline]] void calls(uzone::Zone& zone, uzone::Cache& cache) {
  void* items[8];
  void* item = zone.alloc();
  reached = 1;
  zone.free(item);
  reached = 2;
  zone.alloc_bulk(items);
  reached = 3;
  zone.free_bulk(items);
  reached = 4;
  cache.free(cache.alloc());
  reached = 5;
  {
    uzone::Burst burst(zone);
    reached = 6;
    burst.free(burst.alloc());
    reached = 7;
    burst.alloc_bulk(items);
    burst.free_bulk(items);
  }
  reached = 8;
  zone.free_rcu(zone.alloc());
  reached = 9;
  reached = 10;  // so that the last stop is still in this function
}

int main() {
  urcu_memb_register_thread();
  for (const bool slot_first : {false, true}) {
    uzone::Zone zone({.size = 64, .slot_first = slot_first});
    uzone::Cache cache(zone);
    for (int round = 0; round < 2; ++round) calls(zone, cache);  // cold, then warm
  }
  urcu_memb_unregister_thread();
}
