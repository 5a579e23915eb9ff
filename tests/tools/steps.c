/* gdb steps through calls(), and must see each value of `reached`. */
#include <urcu/urcu-memb.h>
#include <uzone/uzone.h>

volatile int reached;

__attribute__((noinline)) void calls(uzone_zone* zone, uzone_cache* cache) {
  void* items[8];
  void* item = uzone_alloc(zone);
  reached = 1;
  uzone_free(zone, item);
  reached = 2;
  uzone_alloc_bulk(zone, items, 8);
  reached = 3;
  uzone_free_bulk(zone, items, 8);
  reached = 4;
  uzone_cache_free(cache, uzone_cache_alloc(cache));
  reached = 5;
  {
    UZONE_BURST(burst, zone);
    reached = 6;
    uzone_burst_free(&burst, uzone_burst_alloc(&burst));
    reached = 7;
    uzone_burst_alloc_bulk(&burst, items, 8);
    uzone_burst_free_bulk(&burst, items, 8);
  }
  reached = 8;
  uzone_free_rcu(zone, uzone_alloc(zone));
  reached = 9;
  reached = 10; /* so that the last stop is still in this function */
}

int main(void) {
  urcu_memb_register_thread();
  for (int slot_first = 0; slot_first < 2; ++slot_first) {
    uzone_zone* zone = uzone_create(
        &(struct uzone_options){.size = 64, .flags = slot_first ? UZONE_SLOT_FIRST : 0});
    uzone_cache* cache = uzone_cache_create(zone);
    for (int round = 0; round < 2; ++round) calls(zone, cache); /* cold, then warm */
    uzone_cache_destroy(cache);
    uzone_destroy(zone);
  }
  urcu_memb_unregister_thread();
  return 0;
}
