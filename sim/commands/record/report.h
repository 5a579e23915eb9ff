// What `record` caught and what to run next, or why it caught nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/commands/command.h"
#include "sim/commands/record/child.h"
#include "sim/input/stream/summary.h"

namespace zonesim::record {

enum class Source : uint8_t { uzone, dpdk, kernel };
inline constexpr const char* kSourceNames[] = {"uzone", "dpdk", "kernel"};

struct Outcome {
  Source source;
  std::string program;  // the one that zonesim ran
  Exit exit;
  std::vector<std::string> files = {};  // the output, then those of other processes
  std::vector<std::string> warnings = {};
  std::vector<std::string> failures = {};
};

// `trace` is that of the first file.
Reply report(const Outcome& outcome, const InputSummary& trace);

std::string why_nothing(const Outcome& outcome);

}  // namespace zonesim::record
