// Unaligned loads of integers in a stated byte order.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace zonesim {

template <typename T>
T load(const uint8_t* bytes, std::endian order) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  if (order == std::endian::native) return value;
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
}

inline uint16_t big16(const uint8_t* bytes) { return load<uint16_t>(bytes, std::endian::big); }
inline uint32_t big32(const uint8_t* bytes) { return load<uint32_t>(bytes, std::endian::big); }
inline uint64_t big48(const uint8_t* bytes) {
  return uint64_t{big16(bytes)} << 32 | big32(bytes + 2);
}
inline uint64_t big64(const uint8_t* bytes) { return load<uint64_t>(bytes, std::endian::big); }

}  // namespace zonesim
