// Generates the endless PPPoE traffic of subscribers who start activities at random.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/random.h"
#include "sim/base/timer_heap.h"
#include "sim/input/stream/packet.h"
#include "sim/input/workload/workload.h"

namespace zonesim {

// Things that are due at given times, earliest first.
template <typename Thing>
class Schedule {
 public:
  uint64_t due_ns() const { return timers_.next_ns(); }
  Thing& first() { return things_[timers_.next_id()]; }

  void add(uint64_t time_ns, const Thing& thing) {
    if (vacant_.empty()) {
      vacant_.push_back(things_.size());
      things_.emplace_back();
    }
    things_[vacant_.back()] = thing;
    timers_.push(time_ns, vacant_.back());
    vacant_.pop_back();
  }

  void postpone_first(uint64_t time_ns) { timers_.postpone_next(time_ns); }

  void remove_first() {
    vacant_.push_back(timers_.next_id());
    timers_.pop();
  }

 private:
  TimerHeap<Ties::heap_order> timers_;  // by place in things_
  std::vector<Thing> things_;
  std::vector<uint32_t> vacant_;
};

// What a packet carries. The router does not care, but a frame must say.
enum class Content : uint8_t {
  tcp,
  voice,
  dns,
  lcp_echo,
  negotiation,
  padi,
  pado,
  padr,
  pads,
  padt
};

constexpr bool is_discovery(Content content) { return content >= Content::padi; }

struct GeneratedPacket {
  Packet packet;
  uint32_t subscriber;  // counted from 0, and known even if the packet has no session
  Content content;
};

// An activity starts a flow; a transfer sends a round each round trip; a round is a train of data
// and a train of acknowledgements. Senders are open-loop: they never see the router's drops, so
// every policy is offered the same packets.
class Generator {
 public:
  Generator(const Workload& workload, uint64_t subscribers, uint64_t seed);

  GeneratedPacket next();

 private:
  struct Flow {
    uint32_t subscriber;
    uint32_t hash;
    Content content;
  };

  // Packets of one size, evenly spaced.
  struct Train {
    Flow flow;
    uint32_t packets;
    uint32_t gap_ns;
    uint32_t length;
    Direction direction;
    PacketKind kind = PacketKind::data;
  };

  struct Transfer {
    Flow flow;
    uint32_t segments;  // left to send
    uint32_t window;
    uint32_t max_window;
    uint32_t round_trip_ns;
    uint64_t sender_bits_per_second;
    Direction direction;
  };

  uint64_t interval_ns(const Activity& activity);
  void start_activity();
  void start_transfer(uint64_t now_ns, Flow flow, uint32_t segments, Direction direction);
  void reconnect(uint64_t now_ns, Flow flow);
  void cut_off_next();
  void dial(uint64_t now_ns, Flow flow);
  void discover(uint64_t time_ns, uint32_t subscriber, Content step, Direction direction);
  void redial();
  void send_round();
  void send(uint64_t time_ns, Train train);

  Senders senders_;
  Outage outage_;
  Random random_;
  std::vector<uint64_t> online_from_ns_;  // by subscriber
  uint64_t lead_in_ns_;
  std::optional<uint64_t> first_packet_ns_;
  Schedule<Activity> activities_;
  Schedule<Transfer> transfers_;
  Schedule<Train> trains_;
  Schedule<uint32_t> redials_;  // of subscribers
  uint32_t cut_off_ = 0;        // how many the outage has reached
  uint64_t next_cut_ns_;
};

}  // namespace zonesim
