// The ways to record. Each runs the program, and leaves its traces in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/commands/record/child.h"

namespace zonesim::record {

struct Job {
  Arguments program;
  std::filesystem::path folder;
  std::optional<uint64_t> max_bytes;
  int output = STDOUT_FILENO;  // the program's
};

struct Catch {
  Exit exit;
  std::vector<std::filesystem::path> files = {};  // largest first; a process's has its id as name
  std::vector<std::string> warnings = {};
  std::string damage = {};  // why the files are known to end early
};

// Through UZONE_RECORD, which the library and the mempool driver both obey.
Catch record_processes(const Job& job);

// The whole kernel's slab events, as perf script prints them. With no program, until Ctrl-C.
Catch record_kernel(const Job& job);

}  // namespace zonesim::record
