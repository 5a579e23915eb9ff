/* The poll loop of the manual of 1.1.0, for uzone-inline. */
#include <uzone/uzone.h>

static bool poll_once(uzone_zone* zone) {
  UZONE_BURST(burst, zone); /* it ends with this block */
  void* packets[32];
  if (!uzone_burst_alloc_bulk(&burst, packets, 32)) return false;
  for (int i = 0; i < 32; ++i) uzone_burst_free(&burst, packets[i]);
  return true;
}

int main(void) {
  uzone_zone* zone = uzone_create(&(struct uzone_options){.name = "mbuf", .size = 2048});
  if (zone == NULL) return 1;
  for (int poll = 0; poll < 1000; ++poll) {
    if (!poll_once(zone)) return 1;
    uzone_free(zone, uzone_alloc(zone));
  }
  uzone_destroy(zone);
  return 0;
}
