// The TX rings when no driver is named, and the wires that drain them. A ring frees each whole
// batch as soon as it is sent.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/base/timer_heap.h"
#include "sim/router/allocator.h"
#include "sim/router/buffer.h"
#include "sim/router/fifo.h"
#include "sim/router/options.h"
#include "sim/router/pace.h"
#include "sim/router/routes.h"
#include "sim/router/stack_calls.h"

namespace zonesim::model {

// A port sends frames in the order in which its rings accepted them, so the time at which a frame
// will have left is known at once, and a batch needs only one event.
template <Allocator A>
class TxRings {
 public:
  TxRings(const RouterOptions& options, StackCalls<A>& calls, const RouterState& state)
      : calls_(calls),
        state_(state),
        size_(options.tx_ring),
        batch_(options.tx_free),
        ports_(options.ports),
        pace_(Pace::of_bytes(options.port_rate_bps)),
        wires_(options.ports),
        rings_(size_t{options.cpus} * options.ports),
        freeing_cpus_(cpus_near_ports(options)) {}

  // False if the ring has no room; the chain is then still the caller's.
  [[gnu::always_inline]] bool send(Route route, Chain chain, uint32_t wire_length) {
    const uint32_t index = route.cpu * ports_ + route.out_port;
    Ring& ring = rings_[index];
    if (ring.buffers.size() + chain.size() > size_) [[unlikely]] {
      if (!make_room(route.cpu, ring, chain.size())) return false;
    }
    for (const Buffer& buffer : chain) ring.buffers.push(buffer);
    calls_.enter(&Places::tx_rings, chain);
    Server& wire = wires_[route.out_port];
    wire.occupy(state_.now_ns, pace_.times(wire_length));
    ring.sent_at_ns = wire.free_at_ns();
    for (ring.unbatched += chain.size(); ring.unbatched >= batch_; ring.unbatched -= batch_) {
      batches_.push(ring.sent_at_ns, index);
    }
    return true;
  }

  uint64_t next_batch_ns() const { return batches_.next_ns(); }

  void free_batch() {
    const uint32_t index = batches_.next_id();
    batches_.pop();
    calls_.reclaim(freeing_cpus_[index], rings_[index].buffers, batch_);
  }

 private:
  struct Ring {
    Fifo<Buffer> buffers;
    uint32_t unbatched = 0;   // the newest buffers, too few for a batch
    uint64_t sent_at_ns = 0;  // when the newest leaves the wire
  };

  // Frees a last partial batch. In a ring little larger than a batch, it could otherwise keep a
  // long chain out for ever.
  bool make_room(uint32_t cpu, Ring& ring, size_t length) {
    if (length > size_ || ring.buffers.size() != ring.unbatched) return false;
    if (ring.sent_at_ns > state_.now_ns) return false;
    calls_.reclaim(cpu, ring.buffers, ring.unbatched);
    ring.unbatched = 0;
    return true;
  }

  StackCalls<A>& calls_;
  const RouterState& state_;
  uint32_t size_;
  uint32_t batch_;
  uint32_t ports_;
  Pace pace_;
  std::vector<Server> wires_;
  std::vector<Ring> rings_;            // by CPU, then port
  std::vector<uint8_t> freeing_cpus_;  // by ring
  TimerHeap<> batches_;                // by ring
};

}  // namespace zonesim::model
