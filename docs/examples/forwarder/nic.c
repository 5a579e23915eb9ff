#include "nic.h"

#include <rte_eth_ring.h>
#include <rte_ethdev.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pppoe.h"

static uint16_t on_rx_burst(uint16_t port __rte_unused, uint16_t queue,
                            struct rte_mbuf** packets __rte_unused, uint16_t count,
                            uint16_t most __rte_unused, void* context) {
  struct nic* nic = context;
  nic->driver->receive(&nic->rx[queue], count);
  return count;
}

static uint16_t on_tx_burst(uint16_t port __rte_unused, uint16_t queue, struct rte_mbuf** packets,
                            uint16_t count, void* context) {
  struct nic* nic = context;
  return nic->driver->transmit(&nic->tx[queue], packets, count);
}

static void check_port(bool ok) {
  if (!ok) rte_exit(EXIT_FAILURE, "cannot set up a ring port: %s\n", rte_strerror(rte_errno));
}

static void make_rings(const struct nic* nic, const char* side, struct rte_ring** rings,
                       uint16_t count) {
  for (uint16_t queue = 0; queue < count; ++queue) {
    char name[RTE_RING_NAMESIZE];
    snprintf(name, sizeof name, "%s%u.%u", side, nic->port, queue);
    rings[queue] = rte_ring_create(name, nic->options->ring, SOCKET_ID_ANY,
                                   RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
    check_port(rings[queue] != NULL);
  }
}

void nic_start(struct nic* nic, uint16_t port, struct rte_mempool* pool,
               const struct options* options, struct totals* totals) {
  nic->options = options;
  nic->driver = find_driver(options->driver);
  if (nic->driver == NULL) rte_exit(2, "no driver is called %s\n", options->driver);
  nic->totals = totals;
  nic->port = port;
  nic->tx_count = rte_lcore_count();
  nic->rx_count = options->pipeline ? 1 : nic->tx_count;

  make_rings(nic, "rx", nic->rx_rings, nic->rx_count);
  make_rings(nic, "tx", nic->tx_rings, nic->tx_count);
  check_port(rte_eth_from_rings(port == ACCESS_PORT ? "access" : "network", nic->rx_rings,
                                nic->rx_count, nic->tx_rings, nic->tx_count,
                                rte_socket_id()) == port);
  check_port(rte_eth_dev_configure(port, nic->rx_count, nic->tx_count, &(struct rte_eth_conf){0}) ==
             0);
  for (uint16_t queue = 0; queue < nic->rx_count; ++queue) {
    check_port(rte_eth_rx_queue_setup(port, queue, options->ring, SOCKET_ID_ANY, NULL, pool) == 0);
    check_port(rte_eth_add_rx_callback(port, queue, on_rx_burst, nic) != NULL);
    nic->rx[queue].pool = pool;
    nic->rx[queue].size = options->ring;
    if (!fill_rx_queue(&nic->rx[queue])) rte_exit(EXIT_FAILURE, "too few mbufs for the RX rings\n");
  }
  for (uint16_t queue = 0; queue < nic->tx_count; ++queue) {
    check_port(rte_eth_tx_queue_setup(port, queue, options->ring, SOCKET_ID_ANY, NULL) == 0);
    check_port(rte_eth_add_tx_callback(port, queue, on_tx_burst, nic) != NULL);
    nic->tx[queue].size = options->ring;
  }
  check_port(rte_eth_dev_start(port) == 0);
}

void nic_receive(struct nic* nic, const struct frame* frame) {
  ++nic->totals->offered;
  if (frame->length > RTE_MBUF_DEFAULT_DATAROOM) {
    ++nic->totals->oversize_drops;
    return;
  }
  const struct pppoe pppoe = parse_pppoe(frame->bytes, frame->captured, nic->port);
  const unsigned index = steer(&pppoe.key, nic->rx_count);
  struct rx_queue* queue = &nic->rx[index];
  if (queue->filled == queue->posted) {
    ++nic->totals->rx_drops;
    return;
  }
  // Rates go by pkt_len, the length on the wire. data_len is as much as was captured.
  struct rte_mbuf* packet = queue->mbufs[queue->filled++ % queue->size];
  memcpy(rte_pktmbuf_mtod(packet, void*), frame->bytes, frame->captured);
  packet->data_len = frame->captured;
  packet->pkt_len = frame->length;
  packet->port = nic->port;
  rte_ring_enqueue(nic->rx_rings[index], packet);
}

static bool start_sending(struct nic* nic) {
  for (uint16_t tried = 0; tried < nic->tx_count; ++tried) {
    if (++nic->turn == nic->tx_count) nic->turn = 0;
    if (rte_ring_dequeue(nic->tx_rings[nic->turn], (void**)&nic->sending) != 0) continue;
    const uint64_t bits = (nic->sending->pkt_len + nic->options->overhead) * 8;
    nic->busy_until_ps += bits * 1000000 / nic->options->port_mbps;
    return true;
  }
  return false;
}

void nic_send_until(struct nic* nic, uint64_t now_ns, struct capture* capture) {
  const uint64_t now_ps = now_ns * 1000;
  while (nic->sending != NULL || start_sending(nic)) {
    if (nic->busy_until_ps > now_ps) return;
    capture_write(capture, nic->busy_until_ps / 1000, nic->sending);
    nic->sending = NULL;
    ++nic->tx[nic->turn].sent;
    ++nic->totals->sent;
  }
  nic->busy_until_ps = now_ps;
}
