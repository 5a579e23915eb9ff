// A NIC in software, behind a ring port. It writes arriving frames into the mbufs that its driver
// has posted, and sends from its TX queues in turn at the port's rate. The driver runs inside
// rte_eth_rx_burst() and rte_eth_tx_burst(), as a real one does.
#pragma once

#include <rte_ring.h>

#include "capture.h"
#include "drivers.h"
#include "options.h"
#include "totals.h"

struct nic {
  struct rx_queue rx[MAX_LCORES];
  struct tx_queue tx[MAX_LCORES];
  struct rte_ring* rx_rings[MAX_LCORES];
  struct rte_ring* tx_rings[MAX_LCORES];
  const struct options* options;
  const struct driver* driver;
  struct totals* totals;
  uint16_t port;
  uint16_t rx_count;
  uint16_t tx_count;
  // The wire: the frame that is on it, if any, its queue, and when it ends.
  struct rte_mbuf* sending;
  uint16_t turn;
  uint64_t busy_until_ps;
};

// `nic` is zeroed. Ports must be started in order, and be the only ones.
void nic_start(struct nic* nic, uint16_t port, struct rte_mempool* pool,
               const struct options* options, struct totals* totals);

void nic_receive(struct nic* nic, const struct frame* frame);

// Runs the wire up to this time, and writes what leaves to `capture`.
void nic_send_until(struct nic* nic, uint64_t now_ns, struct capture* capture);
