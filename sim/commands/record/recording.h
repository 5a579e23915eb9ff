// The steps of a recording: prepare the program's arguments, run it, and keep what it wrote.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/outputs.h"
#include "sim/commands/record/child.h"
#include "sim/input/stream/summary.h"

namespace zonesim::record {

enum class Source : uint8_t { uzone, dpdk, kernel };

// The place of the first word that names a program which starts DPDK. It need not be the first of
// all, as after taskset or timeout.
std::optional<size_t> find_dpdk_program(const Arguments& words);

// The words with the EAL's arguments after the one at `program`. With no `driver`, it is looked for
// near zonesim. Throws UsageError and InputError.
Arguments with_recording_ops(Arguments words, size_t program,
                             const std::optional<std::string>& driver);

struct Job {
  Arguments program;
  std::filesystem::path folder;
  std::optional<uint64_t> max_bytes;
  int output = STDOUT_FILENO;  // the program's
};

struct Recorded {
  Exit exit;
  std::vector<std::filesystem::path> files = {};  // largest first; a process's has its id as name
  std::vector<std::string> warnings = {};
  std::string damage = {};  // why the files are known to end early
};

// Through UZONE_RECORD, which the library and the mempool driver both obey.
Recorded record_processes(const Job& job);

// The whole kernel's slab events, as perf script prints them. With no program, until Ctrl-C.
Recorded record_kernel(const Job& job);

// The new folder beside the output in which a recording grows. It has a visible name, because the
// recording is found there if zonesim is killed.
class Staging {
 public:
  // Throws InputError.
  explicit Staging(const std::string& output);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  const std::filesystem::path& folder() const { return folder_; }

  // Between these two calls the folder has the only copy of a recording, and an error leaves it
  // there. At any other time it is removed, with what is left in it.
  void hold() { is_held_ = true; }
  void release() { is_held_ = false; }

 private:
  std::filesystem::path folder_;
  bool is_held_ = false;
};

struct Kept {
  std::vector<std::string> files;  // the output, then those of other processes
  std::vector<std::string> failures;
  InputSummary trace;  // of the first file
};

FileKind kind_of_recording(Source source);

// Gives the recordings their names. One that is damaged, or of a program that failed, never takes
// the place of an earlier one. Empty if no call was recorded. Throws InputError.
std::optional<Kept> keep_recordings(const Recorded& recorded, Source source, Staging& staging,
                                    OutputFile& output, Outputs& outputs);

}  // namespace zonesim::record
