// Decodes a frame's headers, from its link type down to its ports.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "sim/input/capture/frame.h"
#include "sim/input/stream/options.h"

namespace zonesim {

enum class FrameClass : uint8_t { undecoded, other, plain_ip, pppoe_discovery, pppoe_session };

// RFC 2516's discovery codes.
enum class PppoeCode : uint8_t { pado = 0x07, padi = 0x09, padr = 0x19, pads = 0x65, padt = 0xa7 };

inline constexpr MacAddress kNoMac = ~MacAddress{0};

struct Endpoint {
  // Not routed on the Internet. Worked out on demand: a frame of a known session never asks.
  bool is_private() const;

  MacAddress mac = kNoMac;
  uint64_t address = 0;  // IPv4 as it is, IPv6 hashed
  uint16_t port = 0;
  bool is_ipv4 = false;
  bool is_private_ipv6 = false;
};

struct Headers {
  Endpoint source;
  Endpoint destination;
  uint32_t ip_bytes = 0;  // captured, from the IP header on
  uint16_t session_id = 0;
  PppoeCode code{};
  FrameClass frame_class = FrameClass::undecoded;
  Crossing crossing = Crossing::unknown;
  bool has_session = false;  // a whole PPPoE header that names one
  bool has_ip = false;       // a whole IP header, inside PPPoE or not
  bool is_data = false;      // IP, or any other PPP payload that is not a control protocol
  bool multicast = false;    // or broadcast, by its MAC or its IP address
};

// Reads nothing beyond the captured bytes, and accepts anything.
void decode(std::span<const CapturedFrame> frames, std::span<Headers> decoded);

std::string link_type_name(uint16_t link_type);

}  // namespace zonesim
