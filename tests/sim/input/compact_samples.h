// Compact traces written out by hand from docs/reference/formats.md, without the library's encoder.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "tests/sim/support/fixtures.h"

namespace zonesim::compact {

inline std::string bytes(std::initializer_list<uint8_t> list) { return {list.begin(), list.end()}; }

inline std::string header(uint32_t version = 1) {
  return bytes({0x89, 'U', 'Z', 'T', '\r', '\n', 0x1a, '\n'}) +
         fixtures::number(version, 4, std::endian::little);
}

// The checksum is as RFC 1950 defines it.
inline std::string block(const std::string& records) {
  uint32_t low = 1;
  uint32_t high = 0;
  for (const char byte : records) {
    low = (low + static_cast<uint8_t>(byte)) % 65521;
    high = (high + low) % 65521;
  }
  return fixtures::number(records.size(), 4, std::endian::little) +
         fixtures::number(high << 16 | low, 4, std::endian::little) + records;
}

// Of the library, with items of 64 bytes. The name is short.
inline std::string zone(const std::string& name) {
  const auto length = static_cast<uint8_t>(name.size());
  return bytes({0x80, static_cast<uint8_t>(6 + length), 0, 64, 0, 0, 0, length}) + name;
}

inline std::string end() { return bytes({0x82, 0}); }

// Every kind of record.
inline std::string first_block() {
  return block(bytes({0x80, 13, 1, 0x80, 0x12, 0x80, 0x20, 0xfa, 0x01, 0, 4, 'p', 'o', 'o', 'l'}) +
               bytes({0x34, 100, 32, 3}) +  // at 100 ns, CPU 3 allocates 32
               bytes({0x01, 0xac, 0x02}));  // 300 ns later it frees one
}

inline std::string second_block() {
  return block(bytes({0x05, 0}) +  // it frees 32: the count outlasts a single call and a block
               bytes({0x80, 7, 0, 64, 0, 8, 1, 1, 'b'}) +  // a zone that joined late
               bytes({0x68, 1, 0x80, 0x01, 1}) +           // CPU 128 allocates from it, uncached
               bytes({0x16, 1, 5}) +                       // and fails to get 5
               bytes({0x81, 2, 0, 7}) + bytes({0x81, 2, 0, 3}) + end());
}

}  // namespace zonesim::compact
