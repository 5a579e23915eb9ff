// The decoders that link types share. Each fills in Headers, and hands its payload to the next.
#pragma once

#include <cstdint>
#include <span>

#include "sim/input/decode/headers.h"

namespace zonesim::layers {

using Bytes = std::span<const uint8_t>;

void raw_ip(Bytes bytes, Headers& headers);
void mpls(Bytes bytes, Headers& headers);
void ppp(Bytes bytes, Headers& headers);
void pppoe(FrameClass stage, Bytes bytes, Headers& headers);
void ethertype(uint16_t type, Bytes bytes, Headers& headers);
void ethernet(Bytes bytes, Headers& headers);

// Does nothing for a link type that is not known.
void decode_link(uint16_t link_type, Bytes bytes, Headers& headers);

}  // namespace zonesim::layers
