// The application: each lcore's poll loop. It passes PPPoE frames unchanged between the access port
// and the network port, and shapes each session's data in both directions.
#pragma once

#include <rte_hash.h>
#include <rte_ring.h>

#include "options.h"
#include "shaper.h"
#include "totals.h"

struct batch {
  struct rte_mbuf* packets[BURST];
  uint16_t count;
};

struct lcore {
  struct shaper shapers[PORTS];  // by the port that sends
  struct batch unsent[PORTS];    // has left its shaper, and waits for room in the TX ring
  const struct options* options;
  struct rte_hash* sessions;  // a key's position is its pipe
  uint16_t queue;             // its RX and TX queue on both ports
  struct totals* totals;
  // In a pipeline the first lcore has workers, and each of them has an inbox.
  struct lcore* workers;
  unsigned worker_count;
  struct rte_ring* inbox;
};

void lcores_init(struct lcore* lcores, unsigned count, const struct options* options,
                 struct totals* totals);

// One turn of the loop. Returns the number of packets that it took in.
unsigned lcore_turn(struct lcore* lcore, uint64_t now_ns);
