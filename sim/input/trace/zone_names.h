// Zones are told apart by their exact names. This warns of names that look alike, and renames zones
// that have the same one.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "sim/input/stream/trace.h"

namespace zonesim {

// A warning about the first two names that differ only in case, width, invisible
// characters, the encoding of accents, or the punctuation at their ends. Empty if there are none.
std::string look_alike_warning(std::span<const TraceZone> zones);

inline constexpr const char* kDefaultZone = "default";

// Options and reports know a zone by its name, but a program may give several the same one.
class DistinctNames {
 public:
  // "mbuf", then "mbuf#2". The result is not empty, and is cut to fit the limit on a name.
  std::string claim(std::string name);

 private:
  std::map<std::string, uint64_t> uses_;
};

}  // namespace zonesim
