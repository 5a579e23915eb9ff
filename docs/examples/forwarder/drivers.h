// The driver's half of a NIC: when it takes mbufs for an RX ring, and gives back those of a TX
// ring. A ring port has no descriptors, so they are kept here. Counts only grow; the descriptor of
// the nth mbuf is n % size.
#pragma once

#include <rte_mbuf.h>
#include <stdint.h>

enum { MAX_DESCRIPTORS = 4096 };

// received <= filled <= posted <= received + size
struct rx_queue {
  struct rte_mbuf* mbufs[MAX_DESCRIPTORS];
  struct rte_mempool* pool;
  uint32_t size;
  uint64_t posted;    // by the driver, empty
  uint64_t filled;    // by the NIC
  uint64_t received;  // by the application
  uint64_t failed_refills;
};

// freed <= sent <= posted <= freed + size
struct tx_queue {
  struct rte_mbuf* mbufs[MAX_DESCRIPTORS];
  bool wants_completion[MAX_DESCRIPTORS];  // mlx5 only
  uint32_t size;
  uint64_t posted;     // by the driver
  uint64_t sent;       // by the NIC
  uint64_t freed;      // by the driver
  uint64_t requested;  // mlx5: `posted` when it last asked for a completion
};

struct driver {
  const char* name;
  // A call of rte_eth_rx_burst(), which finds `count` frames.
  void (*receive)(struct rx_queue* queue, uint16_t count);
  // A call of rte_eth_tx_burst(). Returns how many it took.
  uint16_t (*transmit)(struct tx_queue* queue, struct rte_mbuf** packets, uint16_t count);
};

// NULL if there is none of that name.
const struct driver* find_driver(const char* name);

// As a queue starts. False if the pool runs out.
bool fill_rx_queue(struct rx_queue* queue);
