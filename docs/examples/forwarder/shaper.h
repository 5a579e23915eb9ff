// An rte_sched port with a pipe for each session: a token bucket and a tail-drop queue.
//
// rte_sched keeps time in bytes: what the TSC says that the port could have sent, or what it has
// dequeued, whichever is more. A run must not depend on the TSC, so the shaper dequeues filler for
// the time that the port is idle, as a wire carries idle symbols, and starts hours ahead of the
// TSC. The filler is one mbuf that belongs to no pool and never leaves the shaper.
#pragma once

#include <rte_mbuf.h>
#include <stdint.h>

#include "options.h"

struct shaper {
  struct rte_mbuf filler;
  struct rte_sched_port* port;
  uint64_t port_mbps;
  uint64_t overhead;
  uint64_t ahead_ns;
  uint64_t clock;  // rte_sched's, in bytes
  uint32_t held;   // packets
  bool filler_queued;
};

void shaper_init(struct shaper* shaper, const struct options* options, uint64_t session_mbps);

// Marks a packet for a pipe, before it is enqueued.
void shaper_classify(const struct shaper* shaper, struct rte_mbuf* packet, uint32_t pipe);

// Returns how many it took. The rest found their queues full, and have been freed.
uint16_t shaper_enqueue(struct shaper* shaper, uint64_t now_ns, struct rte_mbuf** packets,
                        uint16_t count);

// Gives up to BURST packets that may leave.
uint16_t shaper_dequeue(struct shaper* shaper, uint64_t now_ns, struct rte_mbuf** packets);
