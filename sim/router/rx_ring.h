// An RX ring: buffers posted to the NIC, the frames that wait in them, and the rules for refilling.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/input/stream/packet.h"
#include "sim/router/allocator.h"
#include "sim/router/buffer.h"
#include "sim/router/fifo.h"
#include "sim/router/options.h"
#include "sim/router/routes.h"
#include "sim/router/stack_calls.h"

namespace zonesim::model {

struct RxFrame {
  Packet packet;
  Route route;

  uint32_t length() const { return chain_length(packet.wire_length); }  // in buffers
};

class RxRing {
 public:
  enum class Room : uint8_t { enough, ring_full, allocation_failed };

  RxRing(const RouterOptions& options, uint32_t cpu)
      : cpu_(cpu), size_(options.rx_ring), batch_(options.rx_refill), refill_at_(batch_) {}

  uint32_t waiting() const { return frames_.size(); }

  // Whether a frame of this many buffers can arrive now.
  template <Allocator A>
  Room make_room(StackCalls<A>& calls, uint32_t length) {
    if (length <= empty_buffers()) [[likely]] {
      return Room::enough;
    }
    if (filled_ + length > size_) return Room::ring_full;
    if (!frames_.empty()) return failed_ ? Room::allocation_failed : Room::ring_full;
    // With nothing to poll, no refill would ever come.
    if (!fill(calls) && calls.netgraph()) return Room::allocation_failed;
    return length <= empty_buffers() ? Room::enough : Room::allocation_failed;
  }

  void receive(const Packet& packet, Route route, uint32_t length) {
    frames_.push({packet, route});
    filled_ += length;
  }

  // Receives a one-buffer frame and takes it at once. No other may be waiting.
  Buffer pass_through() { return buffers_.pop(); }

  // Takes the oldest frame, and writes its buffers to `chain`.
  RxFrame pop(Buffer* chain) {
    const RxFrame frame = frames_.pop();
    for (uint32_t i = 0; i < frame.length(); ++i) chain[i] = buffers_.pop();
    filled_ -= frame.length();
    return frame;
  }

  // Both return false if an allocation failed. The first is for the end of a poll, and adds only
  // whole batches; the second leaves no gap.
  template <Allocator A>
  bool refill(StackCalls<A>& calls) {
    return missing() < refill_at_ || add_buffers(calls, batch_);
  }
  template <Allocator A>
  bool fill(StackCalls<A>& calls) {
    return add_buffers(calls, 1);
  }

 private:
  uint32_t empty_buffers() const { return buffers_.size() - filled_; }
  uint32_t missing() const { return size_ - buffers_.size(); }

  template <Allocator A>
  [[gnu::noinline]] bool add_buffers(StackCalls<A>& calls, uint32_t least) {
    failed_ = false;
    while (!failed_ && missing() >= least) {
      failed_ = !calls.refill(cpu_, buffers_, std::min(missing(), batch_));
    }
    // A failure costs netgraph a packet. Trying again at every poll could drop them all, and then
    // no TX ring would complete the batch that ends the shortage.
    refill_at_ = batch_ + (failed_ && calls.netgraph() ? missing() : 0);
    return !failed_;
  }

  Fifo<Buffer> buffers_;  // the oldest filled_ of them hold frames_
  Fifo<RxFrame> frames_;
  uint32_t filled_ = 0;
  uint32_t cpu_;
  uint32_t size_;
  uint32_t batch_;
  uint32_t refill_at_;   // a number of missing buffers
  bool failed_ = false;  // the last refill did
};

}  // namespace zonesim::model
