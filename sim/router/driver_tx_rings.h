// TX rings as real drivers keep them: sent buffers are freed only when more are to be sent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/base/timer_heap.h"
#include "sim/router/allocator.h"
#include "sim/router/buffer.h"
#include "sim/router/drivers.h"
#include "sim/router/fifo.h"
#include "sim/router/options.h"
#include "sim/router/pace.h"
#include "sim/router/routes.h"
#include "sim/router/stack_calls.h"

namespace zonesim::model {

// The frames that a CPU gives to one ring at one moment make one transmit call.
template <Allocator A>
class DriverTxRings {
 public:
  DriverTxRings(const RouterOptions& options, StackCalls<A>& calls, const RouterState& state)
      : calls_(calls),
        state_(state),
        rule_(ring_rules(options).free),
        capacity_(tx_ring_capacity(options)),
        batch_(options.tx_free),
        ports_(options.ports),
        pace_(Pace::of_bytes(options.port_rate_bps)),
        wires_(options.ports),
        rings_(rule_ == FreeRule::when_sent ? 0 : size_t{options.cpus} * options.ports) {}

  // False if the ring has no room; the chain is then still the caller's.
  bool send(Route route, Chain chain, uint32_t wire_length) {
    Ring& ring = rings_[route.cpu * ports_ + route.out_port];
    while (!ring.leaving_ns.empty() && ring.leaving_ns[0] <= state_.now_ns) ring.leaving_ns.pop();
    // Intel's drivers cut a long burst into calls of a batch each.
    if (ring.call_ns != state_.now_ns ||
        (rule_ == FreeRule::batch_when_full && ring.in_call >= batch_)) {
      ring.call_ns = state_.now_ns;
      ring.in_call = 0;
      start_call(route.cpu, ring);
    }
    if (chain.size() > room(ring) && !make_room(route.cpu, ring, chain.size())) return false;

    Server& wire = wires_[route.out_port];
    wire.occupy(state_.now_ns, pace_.times(wire_length));
    for (const Buffer& buffer : chain) {
      ring.buffers.push(buffer);
      ring.leaving_ns.push(wire.free_at_ns());
    }
    ring.in_call += chain.size();
    ring.unreported += chain.size();
    calls_.enter(&Places::tx_rings, chain);
    return true;
  }

 private:
  struct Ring {
    Fifo<Buffer> buffers;
    Fifo<uint64_t> leaving_ns;  // for the newest buffers, which the wire has yet to send
    uint64_t call_ns = kNever;
    uint32_t in_call = 0;
    // For mlx5: the buffers that each completion will report, and the newest, which none will.
    Fifo<uint32_t> completions;
    uint32_t unreported = 0;

    uint32_t sent() const { return buffers.size() - leaving_ns.size(); }
  };

  uint32_t room(const Ring& ring) const { return capacity_ - ring.buffers.size(); }

  void start_call(uint32_t cpu, Ring& ring) {
    switch (rule_) {
      case FreeRule::batch_when_full:
        if (room(ring) < batch_ && ring.sent() >= batch_) calls_.reclaim(cpu, ring.buffers, batch_);
        return;
      case FreeRule::on_completion:
        return free_completed(cpu, ring);
      case FreeRule::all_when_full:
        if (ring.sent() > capacity_ - batch_) calls_.reclaim_singly(cpu, ring.buffers, ring.sent());
        return;
      case FreeRule::all_but_one_batch:
        if (ring.sent() > batch_) calls_.reclaim_singly(cpu, ring.buffers, ring.sent() - batch_);
        return;
      case FreeRule::when_sent:
        return;
    }
  }

  // A call ends by asking for a completion, if a batch has gone without one, and the next begins by
  // reading at most two.
  void free_completed(uint32_t cpu, Ring& ring) {
    if (ring.unreported >= batch_) {
      ring.completions.push(ring.unreported);
      ring.unreported = 0;
    }
    uint32_t count = 0;
    for (int read = 0; read < 2 && !ring.completions.empty(); ++read) {
      if (count + ring.completions[0] > ring.sent()) break;
      count += ring.completions.pop();
    }
    calls_.reclaim(cpu, ring.buffers, count);
  }

  bool make_room(uint32_t cpu, Ring& ring, size_t length) {
    if (length > capacity_) return false;
    const uint32_t needed = length - room(ring);
    if (rule_ == FreeRule::all_when_full) {
      calls_.reclaim_singly(cpu, ring.buffers, std::min(needed, ring.sent()));
    } else if (rule_ == FreeRule::batch_when_full) {
      while (length > room(ring) && ring.sent() >= batch_)
        calls_.reclaim(cpu, ring.buffers, batch_);
    }
    // Free a last partial batch too. In a ring little larger than a batch, it could otherwise keep
    // a long chain out for ever.
    if (length > room(ring) && ring.leaving_ns.empty() && ring.completions.empty()) {
      calls_.reclaim(cpu, ring.buffers, ring.buffers.size());
      ring.unreported = 0;
    }
    return length <= room(ring);
  }

  StackCalls<A>& calls_;
  const RouterState& state_;
  FreeRule rule_;
  uint32_t capacity_;
  uint32_t batch_;
  uint32_t ports_;
  Pace pace_;
  std::vector<Server> wires_;
  std::vector<Ring> rings_;  // by CPU, then port
};

}  // namespace zonesim::model
