// The numbers of the compact trace format, which docs/reference/formats.md describes. Files outlive
// releases: add to these, and change none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace uzone::internal::trace {

inline constexpr std::string_view kMagic = "\x89UZT\r\n\x1a\n";
inline constexpr uint32_t kVersion = 1;
inline constexpr size_t kFileHeaderBytes = 12;  // the magic, then the version
inline constexpr size_t kBlockHeaderBytes = 8;  // the length of the records, then their Adler-32
inline constexpr size_t kMostBlockBytes = size_t{1} << 20;

inline constexpr size_t kMostZones = 4096;
inline constexpr size_t kMostNameBytes = 256;
inline constexpr size_t kMostCount = size_t{1} << 20;

// The first byte of a call. The time since the call before follows, then each number that the byte
// announces. A number that is not announced is as it last was; all start at 0.
inline constexpr uint8_t kAlloc = 0;
inline constexpr uint8_t kFree = 1;
inline constexpr uint8_t kFailure = 2;  // an allocation that gave nothing
inline constexpr uint8_t kOpMask = 3;
inline constexpr uint8_t kBulk = 1 << 2;      // else the call is of one item, whatever the count
inline constexpr uint8_t kUncached = 1 << 3;  // the call bypassed the program's caches
inline constexpr uint8_t kCountFollows = 1 << 4;
inline constexpr uint8_t kCpuFollows = 1 << 5;
inline constexpr uint8_t kZoneFollows = 1 << 6;

// A *note* is any record that is not a call. These are the first bytes of notes. The length of the
// body follows, so that a reader can skip a note, or the end of one, that it does not know.
inline constexpr uint8_t kFirstNote = 0x80;
inline constexpr uint8_t kZoneNote = 0x80;  // the fields of Zone, in order; the name has a length
inline constexpr uint8_t kLossNote = 0x81;  // a Loss, and how many more calls it has cost
inline constexpr uint8_t kEndNote = 0x82;   // nothing; a file without it was cut short

enum class Origin : uint8_t { library, dpdk, router_model };

// Zones are numbered from 0 in the order of their notes. Two may have one name.
struct Zone {
  Origin origin = Origin::library;
  uint64_t item_size = 0;
  uint64_t limit = 0;        // 0 is none
  uint64_t cache_size = 0;   // that the program asked for: uzone's capacity, or DPDK's size
  bool joined_late = false;  // it was in use before the recording began
  std::string name;

  bool operator==(const Zone&) const = default;
};

enum class Loss : uint8_t {
  size_cap,     // the file had reached its cap; no call follows
  slow_file,    // a thread's buffer stayed full
  no_buffer,    // the call came from a signal handler, or there was no memory
  many_zones,   // its zone was one too many
  write_error,  // the file could not be written; no call follows
};

struct Call {
  uint64_t time_ns = 0;  // since the start; an earlier time than the last call's is raised to it
  uint32_t count = 1;
  uint16_t cpu = 0;
  uint16_t zone = 0;
  uint8_t kind = kAlloc;  // an op, with kBulk and kUncached
};

}  // namespace uzone::internal::trace
