// An RX ring: buffers posted to the NIC, the frames that wait in them, and the rules for refilling.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/input/stream/packet.h"
#include "sim/router/allocator.h"
#include "sim/router/buffer.h"
#include "sim/router/drivers.h"
#include "sim/router/fifo.h"
#include "sim/router/options.h"
#include "sim/router/routes.h"
#include "sim/router/stack_calls.h"
#include "sim/router/zones.h"

namespace zonesim::model {

struct RxFrame {
  Packet packet;
  Route route;
  uint32_t length;  // in buffers
};

// For an application that only sends, it has no buffers, and lists the frames yet to be made.
class RxRing {
 public:
  enum class Room : uint8_t { enough, ring_full, allocation_failed };

  RxRing(const RouterOptions& options, uint32_t cpu, uint32_t port)
      : cpu_(cpu),
        pool_(pool_of(options, cpu, port)),
        size_(options.rx_ring),
        batch_(options.rx_refill),
        refill_at_(batch_),
        copy_bytes_(ring_rules(options).copy_bytes),
        rule_(ring_rules(options).refill),
        failure_drops_(rule_ == RefillRule::every_batch && !options.platform->has_pools()) {}

  uint32_t waiting() const { return frames_.size(); }
  uint32_t pool() const { return pool_; }
  bool could_hold(uint32_t length) const { return uint64_t{filled_} + length <= size_; }

  // Whether a frame of this many buffers can arrive now.
  template <Allocator A>
  Room make_room(StackCalls<A>& calls, uint32_t length) {
    if (length <= empty_buffers()) [[likely]] {
      return Room::enough;
    }
    if (!could_hold(length)) return Room::ring_full;
    if (!frames_.empty()) return failed_ ? Room::allocation_failed : Room::ring_full;
    // No frame is waiting, so no poll will come to refill the ring: refill it here. A real driver
    // would have done so in its empty polls.
    failed_ = false;
    if (rule_ != RefillRule::every_batch) refill_as_driver(calls);
    if (!failed_ && length > empty_buffers() && !add_buffers(calls, 1) && failure_drops_)
      return Room::allocation_failed;
    return length <= empty_buffers() ? Room::enough : Room::allocation_failed;
  }

  void receive(const RxFrame& frame) {
    frames_.push(frame);
    filled_ += frame.length;
  }

  // Receives a one-buffer frame and takes it at once. No other may be waiting.
  Buffer pass_through() { return buffers_.pop(); }

  RxFrame pop_frame() {
    const RxFrame frame = frames_.pop();
    filled_ -= frame.length;
    return frame;
  }

  // Takes the oldest frame, and writes its buffers to `chain`.
  RxFrame pop(Buffer* chain) {
    const RxFrame frame = pop_frame();
    for (uint32_t i = 0; i < frame.length; ++i) chain[i] = buffers_.pop();
    if (copy_bytes_ != 0 && frame.packet.wire_length <= copy_bytes_) {
      spare_clusters_.push(chain->cluster);
      chain->cluster = nullptr;
    }
    return frame;
  }

  // The first fill, which drivers make by single calls. False if an allocation failed.
  template <Allocator A>
  bool fill(StackCalls<A>& calls) {
    if (rule_ == RefillRule::every_batch || copy_bytes_ != 0) return add_buffers(calls, 1);
    failed_ = !calls.refill_singly(cpu_, pool_, buffers_, size_);
    return !failed_;
  }

  // With no driver, once a poll has taken its frames. False if a failure costs a packet.
  template <Allocator A>
  bool refill_promptly(StackCalls<A>& calls) {
    return missing() < refill_at_ || add_buffers(calls, batch_) || !failure_drops_;
  }

  // The same for any habit.
  template <Allocator A>
  bool refill_within_poll(StackCalls<A>& calls) {
    if (rule_ == RefillRule::every_batch) return refill_promptly(calls);
    if (!refills_as_poll_starts()) refill_as_driver(calls);
    return true;
  }

  // Some drivers refill at the start of a poll. A poll loop never rests, so that happens as soon as
  // this poll's packets have been dealt with.
  template <Allocator A>
  void refill_after_poll(StackCalls<A>& calls) {
    if (refills_as_poll_starts()) refill_as_driver(calls);
  }

 private:
  uint32_t empty_buffers() const { return buffers_.size() - filled_; }
  uint32_t missing() const { return size_ - buffers_.size(); }
  bool refills_as_poll_starts() const {
    return rule_ == RefillRule::one_batch || rule_ == RefillRule::to_end_of_ring;
  }

  // What the driver's next poll would ask for.
  uint32_t wanted() const {
    if (rule_ == RefillRule::one_batch) return missing() > batch_ ? batch_ : 0;
    if (missing() < batch_) return 0;
    if (rule_ != RefillRule::to_end_of_ring) return missing();
    // It leaves a gap for its vector loop, and stops at the end of the ring's array.
    constexpr uint32_t kGap = 4;
    return std::min(missing() > kGap ? missing() - kGap : 0, size_ - next_slot_);
  }

  // One refill a poll, but a ring with no frames is polled again at once.
  template <Allocator A>
  [[gnu::noinline]] void refill_as_driver(StackCalls<A>& calls) {
    for (uint32_t count = wanted(); count != 0; count = wanted()) {
      if (!add(calls, count) || !frames_.empty()) return;
    }
  }

  // In batches, while at least `least` are missing.
  template <Allocator A>
  [[gnu::noinline]] bool add_buffers(StackCalls<A>& calls, uint32_t least) {
    failed_ = false;
    while (!failed_ && missing() >= least) add(calls, std::min(missing(), batch_));
    // If each failed refill drops a packet, wait for another batch to go missing before trying
    // again. Trying at every poll could drop every packet, and then no TX ring would complete the
    // batch whose freeing ends the shortage.
    refill_at_ = batch_ + (failed_ && failure_drops_ ? missing() : 0);
    return !failed_;
  }

  template <Allocator A>
  bool add(StackCalls<A>& calls, uint32_t count) {
    failed_ = copy_bytes_ != 0 ? !calls.refill_cluster_first(cpu_, buffers_, spare_clusters_, count)
                               : !calls.refill(cpu_, pool_, buffers_, count);
    if (rule_ == RefillRule::to_end_of_ring && !failed_) next_slot_ = (next_slot_ + count) % size_;
    return !failed_;
  }

  Fifo<Buffer> buffers_;  // the oldest filled_ of them hold frames_
  Fifo<RxFrame> frames_;
  Fifo<void*> spare_clusters_;  // iflib's, which have no mbuf
  uint32_t filled_ = 0;
  uint32_t cpu_;
  uint32_t pool_;
  uint32_t size_;
  uint32_t batch_;
  uint32_t refill_at_;      // a number of missing buffers
  uint32_t next_slot_ = 0;  // mlx5's place in its array
  uint32_t copy_bytes_;
  RefillRule rule_;
  bool failure_drops_;
  bool failed_ = false;  // whether the last refill failed
};

}  // namespace zonesim::model
