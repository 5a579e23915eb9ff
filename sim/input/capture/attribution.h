// Decides whose a frame is and which way it goes. docs/inputs.md states the rules.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/input/capture/bounded_map.h"
#include "sim/input/capture/decode.h"
#include "sim/input/stream/packet.h"
#include "sim/input/stream/summary.h"

namespace zonesim {

class Attribution {
 public:
  explicit Attribution(const std::vector<MacAddress>& access_macs);

  // Learns from a frame ahead of its turn, so that a capture's first frames are judged as well as
  // its later ones.
  void survey(const Headers& headers, uint32_t wire_length);
  // Sets all of each packet but its time and its length, which must be set already.
  void attribute(std::span<const Headers> headers, std::span<Packet> packets);
  // Adds the subscribers, how direction was decided, and warnings.
  void report(InputSummary& summary) const;

 private:
  // What a direction rests on, weakest first.
  enum class Basis : uint8_t { none, guess, flags, discovery, access_mac };

  struct Verdict {
    Direction direction;
    Basis basis;
  };

  // What is known of a MAC address that speaks PPPoE.
  struct Station {
    Basis concentrator = Basis::none;  // why it is known to be one
    uint32_t sessions = 0;
    int64_t server_votes =
        0;  // frames in which it looked like the Internet's side, less the others
    uint64_t bytes_sent = 0;
  };

  struct Session {
    uint64_t subscriber = kNoSubscriber;  // until the concentrator is chosen
    bool lower_mac_is_concentrator = false;
    Basis basis = Basis::none;
  };

  struct Present {};

  Session& learn(const Headers& headers, uint32_t wire_length);
  void learn_concentrator(const Headers& headers);
  void choose_concentrator(const Headers& headers, Session& session);
  void attribute_one(const Headers& headers, uint64_t key, Packet& packet);
  Verdict attribute_session(const Headers& headers, uint64_t key, Packet& packet);
  Verdict attribute_half_addressed(const Headers& headers, Packet& packet);
  Verdict attribute_ip(const Headers& headers, Packet& packet);
  Verdict stated_direction(const Headers& headers) const;
  Station station(MacAddress mac) const;

  std::vector<MacAddress> access_macs_;
  BoundedMap<Station> stations_;
  BoundedMap<Session> sessions_;
  BoundedMap<Present> subscribers_;
  std::array<uint64_t, 5> frames_by_basis_{};
  std::vector<uint64_t> session_keys_;  // of the batch in hand
};

}  // namespace zonesim
