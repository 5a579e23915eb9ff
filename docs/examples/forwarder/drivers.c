// The thresholds, and the order of the steps, are those of DPDK 26.07's drivers by default.
#include "drivers.h"

#include <string.h>

static uint32_t unposted(const struct rx_queue* queue) {
  return queue->size - (queue->posted - queue->received);
}

static void refill(struct rx_queue* queue, uint32_t count) {
  struct rte_mbuf* fresh[MAX_DESCRIPTORS];
  if (rte_pktmbuf_alloc_bulk(queue->pool, fresh, count) != 0) {
    ++queue->failed_refills;
    return;
  }
  for (uint32_t i = 0; i < count; ++i) queue->mbufs[queue->posted++ % queue->size] = fresh[i];
}

bool fill_rx_queue(struct rx_queue* queue) {
  for (; queue->posted < queue->size; ++queue->posted) {
    queue->mbufs[queue->posted] = rte_pktmbuf_alloc(queue->pool);
    if (queue->mbufs[queue->posted] == NULL) return false;
  }
  return true;
}

static uint32_t unused(const struct tx_queue* queue) {
  return queue->size - (queue->posted - queue->freed);
}

static uint16_t post(struct tx_queue* queue, struct rte_mbuf** packets, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) queue->mbufs[queue->posted++ % queue->size] = packets[i];
  return count;
}

// One put, or two where the ring wraps. Every mbuf here has one segment and one owner.
static void free_in_bulk(struct tx_queue* queue, uint32_t count) {
  while (count != 0) {
    const uint32_t first = queue->freed % queue->size;
    const uint32_t part = RTE_MIN(count, queue->size - first);
    rte_mempool_put_bulk(queue->mbufs[first]->pool, (void**)&queue->mbufs[first], part);
    queue->freed += part;
    count -= part;
  }
}

static void free_singly(struct tx_queue* queue, uint32_t count) {
  while (count-- != 0) rte_pktmbuf_free(queue->mbufs[queue->freed++ % queue->size]);
}

// No particular NIC: whole batches move as soon as they can. It also frees in a transmit call that
// has nothing to send, as if the application called rte_eth_tx_done_cleanup() on every turn.
enum { PROMPT_BATCH = 32 };

static void prompt_receive(struct rx_queue* queue, uint16_t count) {
  queue->received += count;
  if (unposted(queue) >= PROMPT_BATCH) refill(queue, PROMPT_BATCH);
}

static uint16_t prompt_transmit(struct tx_queue* queue, struct rte_mbuf** packets, uint16_t count) {
  while (queue->sent - queue->freed >= PROMPT_BATCH) free_in_bulk(queue, PROMPT_BATCH);
  return post(queue, packets, RTE_MIN((uint32_t)count, unused(queue)));
}

// ixgbe's vector paths, which i40e and ice share.
enum { IXGBE_REARM = 64, IXGBE_TX_RS = 32, IXGBE_TX_FREE = 32 };

static void ixgbe_receive(struct rx_queue* queue, uint16_t count) {
  if (unposted(queue) > IXGBE_REARM) refill(queue, IXGBE_REARM);
  queue->received += count;
}

static uint16_t ixgbe_transmit(struct tx_queue* queue, struct rte_mbuf** packets, uint16_t count) {
  uint16_t done = 0;
  while (done < count) {
    const uint32_t part = RTE_MIN(count - done, IXGBE_TX_RS);
    // The tail may not meet the head, so one descriptor is never used.
    if (unused(queue) - 1 < IXGBE_TX_FREE && queue->sent - queue->freed >= IXGBE_TX_RS) {
      free_in_bulk(queue, IXGBE_TX_RS);
    }
    const uint16_t taken = post(queue, packets + done, RTE_MIN(part, unused(queue) - 1));
    done += taken;
    if (taken < part) break;
  }
  return done;
}

// mlx5's vector RX path, and its TX path without inlining.
enum { MLX5_REPLENISH = 64, MLX5_PER_LOOP = 4, MLX5_COMPLETE_EVERY = 32, MLX5_COMPLETIONS = 2 };

static void mlx5_receive(struct rx_queue* queue, uint16_t count) {
  if (unposted(queue) >= MLX5_REPLENISH) {
    const uint32_t to_end = queue->size - queue->posted % queue->size;
    refill(queue, RTE_MIN(unposted(queue) - MLX5_PER_LOOP, to_end));
  }
  queue->received += count;
}

static void mlx5_read_completions(struct tx_queue* queue) {
  uint64_t end = queue->freed;
  int read = 0;
  for (uint64_t n = queue->freed; n < queue->sent && read < MLX5_COMPLETIONS; ++n) {
    if (!queue->wants_completion[n % queue->size]) continue;
    queue->wants_completion[n % queue->size] = false;
    end = n + 1;
    ++read;
  }
  free_in_bulk(queue, end - queue->freed);
}

static uint16_t mlx5_transmit(struct tx_queue* queue, struct rte_mbuf** packets, uint16_t count) {
  uint16_t done = 0;
  while (done < count) {
    mlx5_read_completions(queue);
    if (unused(queue) == 0) break;
    done += post(queue, packets + done, RTE_MIN((uint32_t)(count - done), unused(queue)));
    if (queue->posted - queue->requested >= MLX5_COMPLETE_EVERY) {
      queue->requested = queue->posted;
      queue->wants_completion[(queue->posted - 1) % queue->size] = true;
    }
  }
  return done;
}

// virtio's split ring, with mergeable RX buffers and one descriptor a packet.
enum { VIRTIO_TX_FREE = 32 };

static void virtio_receive(struct rx_queue* queue, uint16_t count) {
  queue->received += count;
  if (unposted(queue) != 0) refill(queue, unposted(queue));
}

static uint16_t virtio_transmit(struct tx_queue* queue, struct rte_mbuf** packets, uint16_t count) {
  if (count == 0) return 0;
  const uint32_t used = queue->sent - queue->freed;
  if (used > queue->size - VIRTIO_TX_FREE) free_singly(queue, used);
  for (uint16_t done = 0; done < count; ++done) {
    if (unused(queue) == 0) {
      if (queue->sent == queue->freed) return done;
      free_singly(queue, 1);
    }
    post(queue, packets + done, 1);
  }
  return count;
}

const struct driver* find_driver(const char* name) {
  static const struct driver drivers[] = {{"prompt", prompt_receive, prompt_transmit},
                                          {"ixgbe", ixgbe_receive, ixgbe_transmit},
                                          {"mlx5", mlx5_receive, mlx5_transmit},
                                          {"virtio", virtio_receive, virtio_transmit}};
  for (size_t i = 0; i < RTE_DIM(drivers); ++i) {
    if (strcmp(name, drivers[i].name) == 0) return &drivers[i];
  }
  return NULL;
}
