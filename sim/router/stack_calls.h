// The calls by which each stack gets and returns its buffers and items. All the router's calls on
// the allocator's zones are here, and keep RouterState::held true.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/router/allocator.h"
#include "sim/router/buffer.h"
#include "sim/router/fifo.h"
#include "sim/router/options.h"

namespace zonesim::model {

// dpdk moves a batch in one bulk call. UMA has none, so netgraph makes a run of single calls.
template <Allocator A>
class StackCalls {
 public:
  StackCalls(const RouterOptions& options, A& allocator, RouterState& state)
      : allocator_(allocator),
        state_(state),
        netgraph_(options.stack == Stack::netgraph),
        bulk_(std::max(options.rx_refill, options.tx_free)) {}

  bool netgraph() const { return netgraph_; }

  // Adds a batch to an RX ring. On failure dpdk has added nothing, and netgraph what it could get.
  bool refill(uint32_t cpu, Fifo<Buffer>& ring, uint32_t count) {
    if (netgraph_) return refill_singly(cpu, ring, count);
    const std::span<void*> mbufs(bulk_.data(), count);
    if (!allocator_.alloc_bulk(cpu, kMbufZone, mbufs)) return false;
    for (void* mbuf : mbufs) ring.push({mbuf, nullptr});
    state_.held[kMbufZone] += count;
    state_.rx_buffers += count;
    return true;
  }

  // Frees a batch from a TX ring.
  void reclaim(uint32_t cpu, Fifo<Buffer>& ring, uint32_t count) {
    if (netgraph_) {
      for (uint32_t i = 0; i < count; ++i) {
        --state_.tx_buffers;
        free_buffer(cpu, ring.pop());
      }
      return;
    }
    for (uint32_t i = 0; i < count; ++i) bulk_[i] = ring.pop().mbuf;
    state_.tx_buffers -= count;
    state_.held[kMbufZone] -= count;
    allocator_.free_bulk(cpu, kMbufZone, std::span<void* const>(bulk_.data(), count));
  }

  // Frees a dropped packet's buffers, one by one under either stack.
  void discard(uint32_t cpu, Chain chain) {
    for (const Buffer& buffer : chain) free_buffer(cpu, buffer);
  }

  [[gnu::always_inline]] void* alloc_item(uint32_t cpu) { return alloc(cpu, kItemZone); }
  [[gnu::always_inline]] void free_item(uint32_t cpu, void* item) { free(cpu, kItemZone, item); }

 private:
  bool refill_singly(uint32_t cpu, Fifo<Buffer>& ring, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      void* mbuf = alloc(cpu, kMbufZone);
      if (mbuf == nullptr) return false;
      void* cluster = alloc(cpu, kClusterZone);
      if (cluster == nullptr) {
        free(cpu, kMbufZone, mbuf);
        return false;
      }
      ring.push({mbuf, cluster});
      ++state_.rx_buffers;
    }
    return true;
  }

  [[gnu::always_inline]] void free_buffer(uint32_t cpu, Buffer buffer) {
    if (netgraph_) free(cpu, kClusterZone, buffer.cluster);
    free(cpu, kMbufZone, buffer.mbuf);
  }

  // Inlined, so that the zone is a constant and each zone's calls have branches of their own.
  [[gnu::always_inline]] void* alloc(uint32_t cpu, uint32_t zone) {
    void* item = allocator_.alloc(cpu, zone);
    if (item != nullptr) ++state_.held[zone];
    return item;
  }

  [[gnu::always_inline]] void free(uint32_t cpu, uint32_t zone, void* item) {
    --state_.held[zone];
    allocator_.free(cpu, zone, item);
  }

  A& allocator_;
  RouterState& state_;
  bool netgraph_;
  std::vector<void*> bulk_;
};

}  // namespace zonesim::model
