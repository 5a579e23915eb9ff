/* A poll loop that queues its packets, with no NIC. Usage: loop [LIMIT] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uzone/uzone.h>

enum { BURST = 32, QUEUE = 8192, TURNS = 100000 };

static void* queue[QUEUE];
static size_t received, sent;

/* The port alternates between too slow and fast enough to catch up, so the queue swings. */
static size_t port_takes(size_t turn) { return turn % 1000 < 500 ? 24 : 40; }

static void poll_once(uzone_zone* zone, size_t to_send) {
  UZONE_BURST(burst, zone); /* borrows this CPU's cache until the function returns */

  void* packets[BURST];
  if (received - sent + BURST <= QUEUE && uzone_burst_alloc_bulk(&burst, packets, BURST)) {
    for (size_t i = 0; i < BURST; ++i) queue[received++ % QUEUE] = packets[i];
  }
  for (; to_send > 0 && sent < received; --to_send) {
    void* packet = queue[sent++ % QUEUE];
    uzone_burst_free(&burst, packet);
  }
}

int main(int argc, char** argv) {
  const size_t limit = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
  uzone_zone* zone = uzone_create(&(struct uzone_options){
      .name = "packet", .size = 2048, .align = 64, .limit = limit, .prealloc = limit});
  if (zone == NULL) {
    fprintf(stderr, "loop: %s\n", uzone_last_error());
    return 1;
  }

  for (size_t turn = 0; turn < TURNS; ++turn) poll_once(zone, port_takes(turn));

  struct uzone_stats stats;
  if (!uzone_get_stats(zone, &stats)) return 1;
  printf("%zu sent, %" PRIu64 " refused, %zu in use\n", sent, stats.failures, stats.used);
  uzone_destroy(zone);
  return 0;
}
