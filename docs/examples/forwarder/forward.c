#include "forward.h"

#include <rte_ethdev.h>
#include <rte_jhash.h>
#include <stdio.h>
#include <stdlib.h>

#include "pppoe.h"

static void add(struct batch* batch, struct rte_mbuf* packet) {
  batch->packets[batch->count++] = packet;
}

static struct pppoe parse(const struct rte_mbuf* packet) {
  return parse_pppoe(rte_pktmbuf_mtod(packet, const uint8_t*), packet->data_len, packet->port);
}

static void drop(struct rte_mbuf** packets, unsigned count, uint64_t* cause) {
  for (unsigned i = 0; i < count; ++i) rte_pktmbuf_free(packets[i]);
  *cause += count;
}

static void transmit(struct lcore* lcore, uint16_t port, struct batch* batch) {
  const uint16_t sent = rte_eth_tx_burst(port, lcore->queue, batch->packets, batch->count);
  drop(batch->packets + sent, batch->count - sent, &lcore->totals->tx_drops);
  batch->count = 0;
}

// Data goes to its session's pipe, and the rest straight out. A session starts with its first data.
static void forward(struct lcore* lcore, uint64_t now_ns, const struct batch* in) {
  struct batch data[PORTS], control[PORTS];
  for (unsigned port = 0; port < PORTS; ++port) data[port].count = control[port].count = 0;

  for (uint16_t i = 0; i < in->count; ++i) {
    struct rte_mbuf* packet = in->packets[i];
    const uint16_t port = packet->port == ACCESS_PORT ? NETWORK_PORT : ACCESS_PORT;
    const struct pppoe pppoe = parse(packet);
    if (pppoe.kind != FRAME_DATA) {
      if (pppoe.kind == FRAME_PADT) rte_hash_del_key(lcore->sessions, &pppoe.key);
      add(&control[port], packet);
      continue;
    }
    int32_t pipe = rte_hash_lookup(lcore->sessions, &pppoe.key);
    if (pipe < 0) pipe = rte_hash_add_key(lcore->sessions, &pppoe.key);
    if (pipe < 0) {
      drop(&packet, 1, &lcore->totals->session_drops);
      continue;
    }
    shaper_classify(&lcore->shapers[port], packet, pipe);
    add(&data[port], packet);
  }

  for (unsigned port = 0; port < PORTS; ++port) {
    const uint16_t count = data[port].count;
    const uint16_t taken = shaper_enqueue(&lcore->shapers[port], now_ns, data[port].packets, count);
    lcore->totals->queue_drops += count - taken;
    transmit(lcore, port, &control[port]);
  }
}

static void hand_over(struct lcore* lcore, struct batch* in) {
  for (uint16_t i = 0; i < in->count; ++i) {
    const struct pppoe pppoe = parse(in->packets[i]);
    const struct lcore* worker = &lcore->workers[steer(&pppoe.key, lcore->worker_count)];
    if (rte_ring_enqueue(worker->inbox, in->packets[i]) != 0) {
      drop(&in->packets[i], 1, &lcore->totals->pipeline_drops);
    }
  }
}

// What a full TX ring refuses is kept, and holds up the shaper until it has gone.
static void transmit_or_keep(struct lcore* lcore, uint16_t port, struct batch* batch) {
  const uint16_t sent = rte_eth_tx_burst(port, lcore->queue, batch->packets, batch->count);
  batch->count -= sent;
  for (uint16_t i = 0; i < batch->count; ++i) batch->packets[i] = batch->packets[sent + i];
}

// True if the shaper may have more to give now.
static bool send_shaped(struct lcore* lcore, uint16_t port, uint64_t now_ns) {
  struct batch* out = &lcore->unsent[port];
  if (out->count == 0) out->count = shaper_dequeue(&lcore->shapers[port], now_ns, out->packets);
  const bool was_full = out->count == BURST;
  lcore->options->backpressure ? transmit_or_keep(lcore, port, out) : transmit(lcore, port, out);
  return was_full && out->count == 0;
}

unsigned lcore_turn(struct lcore* lcore, uint64_t now_ns) {
  struct batch batch;
  unsigned taken = 0;
  if (lcore->inbox != NULL) {
    taken = batch.count = rte_ring_dequeue_burst(lcore->inbox, (void**)batch.packets, BURST, NULL);
    forward(lcore, now_ns, &batch);
  } else {
    for (unsigned port = 0; port < PORTS; ++port) {
      taken += batch.count = rte_eth_rx_burst(port, lcore->queue, batch.packets, BURST);
      lcore->workers != NULL ? hand_over(lcore, &batch) : forward(lcore, now_ns, &batch);
    }
  }
  for (unsigned port = 0; port < PORTS; ++port) {
    while (send_shaped(lcore, port, now_ns) && lcore->options->drain) continue;
  }
  return taken;
}

void lcores_init(struct lcore* lcores, unsigned count, const struct options* options,
                 struct totals* totals) {
  for (unsigned i = 0; i < count; ++i) {
    struct lcore* lcore = &lcores[i];
    *lcore = (struct lcore){.options = options, .queue = i, .totals = totals};
    if (options->pipeline && i == 0) {
      lcore->workers = lcores + 1;
      lcore->worker_count = count - 1;
      continue;
    }
    char name[RTE_RING_NAMESIZE];
    snprintf(name, sizeof name, "lcore%u", i);
    lcore->sessions = rte_hash_create(&(struct rte_hash_parameters){
        .name = name,
        .entries = options->sessions,
        .key_len = sizeof(struct session_key),
        .hash_func = rte_jhash,
        .extra_flag = RTE_HASH_EXTRA_FLAGS_EXT_TABLE,
    });
    if (options->pipeline) {
      lcore->inbox = rte_ring_create(name, options->ring, SOCKET_ID_ANY,
                                     RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
    }
    if (lcore->sessions == NULL || (options->pipeline && lcore->inbox == NULL)) {
      rte_exit(EXIT_FAILURE, "cannot set up %s: %s\n", name, rte_strerror(rte_errno));
    }
    shaper_init(&lcore->shapers[ACCESS_PORT], options, options->down_mbps);
    shaper_init(&lcore->shapers[NETWORK_PORT], options, options->up_mbps);
  }
}
