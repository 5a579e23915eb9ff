// The behaviours of generated subscribers, in integer arithmetic.
#include "sim/input/workload/generator.h"

#include <algorithm>

#include "sim/input/stream/packet.h"
#include "sim/input/stream/timeline.h"

namespace zonesim {
namespace {

constexpr uint32_t kMillisecond = 1'000'000;
constexpr uint64_t kMegabit = 1'000'000;

// Ethernet frames without their check sequence. PPPoE and PPP add 8 bytes to each.
constexpr uint32_t kFullLength = 1514;
constexpr uint32_t kAckLength = 74;  // IPv4 and TCP with timestamps
constexpr uint32_t kControlLength = 60;

constexpr uint32_t kInitialWindow = 10;
constexpr uint32_t kStepNs = 2 * kMillisecond;  // between the frames of a dialogue

constexpr Direction opposite(Direction direction) {
  return direction == Direction::up ? Direction::down : Direction::up;
}

constexpr Content content_of(Behaviour behaviour) {
  switch (behaviour) {
    case Behaviour::call:
      return Content::voice;
    case Behaviour::query:
      return Content::dns;
    case Behaviour::keepalive:
      return Content::lcp_echo;
    case Behaviour::reconnect:
      return Content::negotiation;
    default:
      return Content::tcp;
  }
}

// An exponential variate by von Neumann's method, which needs no floating point.
uint64_t exponential(Random& random, uint64_t mean) {
  for (uint64_t whole = 0;; ++whole) {
    const uint64_t fraction = random.next();
    bool odd_run = true;
    for (uint64_t last = fraction, next; (next = random.next()) < last; last = next) {
      odd_run = !odd_run;
    }
    if (odd_run) return whole * mean + scale_to(fraction, mean);
  }
}

uint32_t heavy_tailed(Random& random, uint32_t min_log2, uint32_t max_log2) {
  const uint32_t low = 1U << random.between(min_log2, max_log2 - 1);
  return low + random.below(low);
}

// Traffic runs unseen for this long first, so that the workload does not open with a ramp. It is
// cut short for a great many subscribers, whose flows would only fill memory.
uint64_t lead_in_for(uint64_t subscribers) {
  constexpr uint64_t kLeadInNs = uint64_t{1000} * kMillisecond;
  constexpr uint64_t kMostSubscribers = 128'000;
  return kLeadInNs * kMostSubscribers / std::max(subscribers, kMostSubscribers);
}

}  // namespace

Generator::Generator(const Workload& workload, uint64_t subscribers, uint64_t seed)
    : senders_(workload.senders),
      outage_(workload.outage.value_or(Outage())),
      random_(seed),
      online_from_ns_(subscribers),
      lead_in_ns_(lead_in_for(subscribers)),
      next_cut_ns_(workload.outage ? lead_in_ns_ + uint64_t{outage_.start_ms} * kMillisecond
                                   : kNever) {
  for (const Activity& activity : workload.activities)
    activities_.add(interval_ns(activity), activity);
}

GeneratedPacket Generator::next() {
  for (;;) {
    const uint64_t now_ns = trains_.due_ns();
    const uint64_t traffic_ns = std::min(activities_.due_ns(), transfers_.due_ns());
    const uint64_t outage_ns = std::min(next_cut_ns_, redials_.due_ns());
    if (std::min(traffic_ns, outage_ns) <= now_ns) {
      if (outage_ns < traffic_ns) {
        outage_ns == next_cut_ns_ ? cut_off_next() : redial();
      } else {
        traffic_ns == activities_.due_ns() ? start_activity() : send_round();
      }
      continue;
    }
    const Train train = trains_.first();
    if (--trains_.first().packets == 0) {
      trains_.remove_first();
    } else {
      trains_.postpone_first(now_ns + train.gap_ns);
    }
    // Drop an offline subscriber's packets. A hash of 0 marks the PPPoE dialogue that reconnects
    // it, which must get through.
    if (train.flow.hash != 0 && now_ns < online_from_ns_[train.flow.subscriber]) continue;
    if (!first_packet_ns_) first_packet_ns_ = now_ns;
    const bool has_session = !is_discovery(train.flow.content) || train.kind != PacketKind::control;
    return {{.time_ns = now_ns - *first_packet_ns_,
             .subscriber = has_session ? identity_of(train.flow.subscriber) : kNoSubscriber,
             .flow_hash = train.kind == PacketKind::data ? train.flow.hash : 0,
             .wire_length = train.length,
             .kind = train.kind,
             .direction = train.direction,
             .pppoe = true},
            train.flow.subscriber,
            train.flow.content};
  }
}

uint64_t Generator::interval_ns(const Activity& activity) {
  return exponential(random_,
                     uint64_t{activity.mean_interval_ms} * kMillisecond / online_from_ns_.size());
}

void Generator::start_activity() {
  const uint64_t now_ns = activities_.due_ns();
  const Activity activity = activities_.first();
  activities_.postpone_first(now_ns + interval_ns(activity));

  const auto between = [&](uint32_t low, uint32_t high) -> uint32_t {
    return random_.between(low, high);
  };
  const Flow flow{between(0, online_from_ns_.size() - 1), between(1, ~uint32_t{0}),
                  content_of(activity.behaviour)};
  const uint32_t packets = heavy_tailed(random_, activity.min_log2, activity.max_log2);
  const uint64_t reply_ns = now_ns + between(kMillisecond, 20 * kMillisecond);
  switch (activity.behaviour) {
    case Behaviour::download:
      send(now_ns, {flow, 1, 0, between(200, 800), Direction::up});  // the request
      return start_transfer(reply_ns, flow, packets, Direction::down);
    case Behaviour::upload:
      return start_transfer(now_ns, flow, packets, Direction::up);
    case Behaviour::call:
      send(now_ns, {flow, packets, 20 * kMillisecond, between(90, 230), Direction::up});
      return send(reply_ns, {flow, packets, 20 * kMillisecond, between(90, 330), Direction::down});
    case Behaviour::query:
      send(now_ns, {flow, 1, 0, between(80, 120), Direction::up});
      return send(reply_ns, {flow, 1, 0, between(120, 600), Direction::down});
    case Behaviour::keepalive:
      send(now_ns, {flow, 1, 0, kControlLength, Direction::down, PacketKind::control});
      return send(reply_ns, {flow, 1, 0, kControlLength, Direction::up, PacketKind::control});
    case Behaviour::reconnect:
      return reconnect(now_ns, flow);
  }
}

void Generator::start_transfer(uint64_t now_ns, Flow flow, uint32_t segments, Direction direction) {
  const bool down = direction == Direction::down;
  transfers_.add(now_ns,
                 {.flow = flow,
                  .segments = segments,
                  .window = kInitialWindow,
                  .max_window = static_cast<uint32_t>(
                      random_.between(senders_.least_window, senders_.most_window)),
                  .round_trip_ns = static_cast<uint32_t>(random_.between(5, 40) * kMillisecond),
                  .sender_bits_per_second =
                      (down ? random_.between(senders_.least_server_rate, senders_.most_server_rate)
                            : senders_.client_rate) *
                      kMegabit,
                  .direction = direction});
}

// Slow start, then full windows. Each window is sent far faster than the subscriber's plan, but the
// pauses keep the average within it.
void Generator::send_round() {
  const uint64_t now_ns = transfers_.due_ns();
  Transfer& transfer = transfers_.first();
  const Direction direction = transfer.direction;
  const uint32_t sent = std::min(transfer.window, transfer.segments);
  const uint32_t gap_ns = wire_time_ns(kFullLength, transfer.sender_bits_per_second);
  const uint32_t plan_gap_ns = wire_time_ns(
      kFullLength,
      (direction == Direction::down ? senders_.down_rate : senders_.up_rate) * kMegabit);
  transfer.segments -= sent;
  transfer.window = std::min(2 * transfer.window, transfer.max_window);

  const uint32_t full = transfer.segments == 0 ? sent - 1 : sent;
  send(now_ns, {transfer.flow, full, gap_ns, kFullLength, direction});
  // Every second segment is acknowledged, as the plan's rate lets it through.
  send(now_ns + transfer.round_trip_ns / 2,
       {transfer.flow, (sent + 1) / 2, 2 * plan_gap_ns, kAckLength, opposite(direction)});
  if (transfer.segments > 0) {
    return transfers_.postpone_first(now_ns + std::max(transfer.round_trip_ns, sent * plan_gap_ns));
  }
  const uint32_t last_length = random_.between(kAckLength + 1, kFullLength);
  send(now_ns + uint64_t{full} * gap_ns, {transfer.flow, 1, 0, last_length, direction});
  transfers_.remove_first();
}

void Generator::reconnect(uint64_t now_ns, Flow flow) {
  if (now_ns < online_from_ns_[flow.subscriber]) return;
  discover(now_ns, flow.subscriber, Content::padt, Direction::up);
  dial(now_ns + kStepNs, flow);
}

void Generator::cut_off_next() {
  const uint64_t now_ns = next_cut_ns_;
  const uint32_t subscriber = cut_off_++;
  discover(now_ns, subscriber, Content::padt, Direction::down);
  online_from_ns_[subscriber] = kNever;
  redials_.add(now_ns + random_.between(uint64_t{outage_.least_wait_ms} * kMillisecond,
                                        uint64_t{outage_.most_wait_ms} * kMillisecond),
               subscriber);
  const uint64_t gap_ns = uint64_t{outage_.teardown_ms} * kMillisecond / online_from_ns_.size();
  next_cut_ns_ = cut_off_ < online_from_ns_.size() ? now_ns + gap_ns : kNever;
}

void Generator::redial() {
  dial(redials_.due_ns(), {redials_.first(), 0, Content::negotiation});
  redials_.remove_first();
}

void Generator::discover(uint64_t time_ns, uint32_t subscriber, Content step, Direction direction) {
  const PacketKind kind = step == Content::padt   ? PacketKind::session_end
                          : step == Content::pads ? PacketKind::session_start
                                                  : PacketKind::control;
  send(time_ns, {{subscriber, 0, step}, 1, 0, kControlLength, direction, kind});
}

void Generator::dial(uint64_t now_ns, Flow flow) {
  constexpr uint32_t kNegotiations = 5;  // LCP each way, authentication, IPCP each way
  flow.hash = 0;
  Direction turn = Direction::up;
  for (const Content step : {Content::padi, Content::pado, Content::padr, Content::pads}) {
    discover(now_ns, flow.subscriber, step, turn);
    now_ns += kStepNs;
    turn = opposite(turn);
  }
  for (const Direction direction : {Direction::up, Direction::down}) {
    send(now_ns,
         {flow, kNegotiations, 2 * kStepNs, kControlLength, direction, PacketKind::control});
    now_ns += kStepNs;
  }
  online_from_ns_[flow.subscriber] = now_ns + uint64_t{kNegotiations} * 2 * kStepNs;
}

// Leaves out the packets that fall in the lead-in.
void Generator::send(uint64_t time_ns, Train train) {
  if (time_ns < lead_in_ns_) {
    if (train.gap_ns == 0) return;
    const uint64_t unseen = (lead_in_ns_ - time_ns + train.gap_ns - 1) / train.gap_ns;
    if (unseen >= train.packets) return;
    train.packets -= unseen;
    time_ns += unseen * train.gap_ns;
  }
  if (train.packets > 0) trains_.add(time_ns, train);
}

}  // namespace zonesim
