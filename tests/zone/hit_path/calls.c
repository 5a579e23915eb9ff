/* The same from C, with uzone-inline. */
#ifndef UZONE_INLINE
#define UZONE_INLINE /* for tools that read this file without its build flags */
#endif

#include <uzone/uzone.h>

void* c_zone_alloc(uzone_zone* zone) { return uzone_alloc(zone); }
void c_zone_free(uzone_zone* zone, void* item) { uzone_free(zone, item); }
bool c_zone_free_rcu(uzone_zone* zone, void* item) { return uzone_free_rcu(zone, item); }
bool c_zone_alloc_bulk(uzone_zone* zone, void** items, size_t n) {
  return uzone_alloc_bulk(zone, items, n);
}
void c_zone_free_bulk(uzone_zone* zone, void** items, size_t n) { uzone_free_bulk(zone, items, n); }

void* c_cache_alloc(uzone_cache* cache) { return uzone_cache_alloc(cache); }
void c_cache_free(uzone_cache* cache, void* item) { uzone_cache_free(cache, item); }
bool c_cache_alloc_bulk(uzone_cache* cache, void** items, size_t n) {
  return uzone_cache_alloc_bulk(cache, items, n);
}
void c_cache_free_bulk(uzone_cache* cache, void** items, size_t n) {
  uzone_cache_free_bulk(cache, items, n);
}

void c_burst_poll(uzone_zone* zone, void** items, size_t n) {
  UZONE_BURST(burst, zone);
  uzone_burst_free(&burst, items[0] = uzone_burst_alloc(&burst));
  if (uzone_burst_alloc_bulk(&burst, items, n)) uzone_burst_free_bulk(&burst, items, n);
}
