// Turns generated packets into Ethernet frames of the same lengths.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

#include <cstddef>
#include "sim/input/workload/generator.h"

namespace zonesim {

// The start of a frame under construction, in network byte order.
class FrameBytes {
 public:
  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }
  void clear() { size_ = 0; }

  // Appends the low kBytes of `value`.
  template <size_t kBytes>
  FrameBytes& put(uint64_t value) {
    for (size_t i = kBytes; i-- > 0;) bytes_.at(size_++) = static_cast<char>(value >> 8 * i);
    return *this;
  }

  FrameBytes& put(std::string_view text) {
    for (const char letter : text) put<1>(letter);
    return *this;
  }

  // Adds up the 16-bit words from `begin` to the end, as RFC 1071 does.
  uint32_t sum_from(size_t begin) const {
    uint32_t sum = 0;
    for (size_t i = begin; i < size_; ++i) {
      sum += uint32_t{static_cast<uint8_t>(bytes_[i])} << ((i - begin) % 2 == 0 ? 8 : 0);
    }
    return sum;
  }

  // Turns a sum into a checksum, and writes it over the two bytes at `at`.
  void set_checksum(size_t at, uint32_t sum) {
    while (sum > 0xffff) sum = (sum >> 16) + (sum & 0xffff);
    const uint32_t checksum = ~sum;
    bytes_[at] = static_cast<char>(checksum >> 8);
    bytes_[at + 1] = static_cast<char>(checksum);
  }

 private:
  std::array<char, 256> bytes_{};
  size_t size_ = 0;
};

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
