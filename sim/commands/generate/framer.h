// Turns generated packets into Ethernet frames of the same lengths.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include "sim/commands/generate/frame_bytes.h"
#include "sim/input/workload/generator.h"

namespace zonesim {

// A subscriber keeps its MAC address, session id and IP addresses for good. A flow's hash chooses
// its server and its port. TCP connections have no handshake, as the workload has none.
class Framer {
 public:
  // The frame's headers, valid until the next call. The rest of the frame is zeros, and the lengths
  // and checksums allow for them. Packets must come in order.
  std::string_view start_of(const GeneratedPacket& generated);

 private:
  // Sequence numbers, by the Direction of the data.
  struct Connection {
    std::array<uint32_t, 2> sent{};
    std::array<uint32_t, 2> acknowledged{};
    uint8_t updates = 0;  // of the window
  };

  void discovery();
  void session(uint16_t protocol, uint32_t payload_bytes);
  void link_control();
  void ip();
  void ipv4(uint8_t protocol);
  void ipv6(uint8_t protocol);
  void ports(uint16_t server_port);
  void tcp();
  void udp();
  void dns();

  // Appends the sender's value, then the receiver's.
  template <size_t kBytes>
  void put_ends(uint64_t subscribers, uint64_t peers) {
    frame_.put<kBytes>(up() ? subscribers : peers);
    frame_.put<kBytes>(up() ? peers : subscribers);
  }
  bool up() const { return now_.packet.direction == Direction::up; }
  uint32_t bytes_left() const { return now_.packet.wire_length - frame_.size(); }

  GeneratedPacket now_{};
  FrameBytes frame_;
  std::unordered_map<uint64_t, Connection> connections_;  // by subscriber and flow; never forgotten
};

}  // namespace zonesim
