// Puts the recording mempool driver on a DPDK program's command line.
#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/commands/record/recording.h"

namespace zonesim::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDriver = "librte_mempool_uzone.so";
constexpr const char* kOpsFlag = "--mbuf-pool-ops-name";
constexpr const char* kOps = "uzone_record";

// Whether the ELF file contains the name of DPDK's init function. Any DPDK program does, unless it
// is both static and stripped.
bool starts_dpdk(const fs::path& program) {
  // Build the name at run time. As a literal it would be in zonesim, which would then look like a
  // DPDK program itself.
  return has_string(program, fmt::format("rte_{}_init", "eal"));
}

// Never in the current folder: the driver is code, and DPDK programs often run as root.
fs::path find_driver() {
  std::error_code ignored;
  const fs::path own = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* const folder : {".", "../lib", "../../zone/dpdk"}) {
    if (fs::path path = own / folder / kDriver; is_regular_file(path, ignored)) return path;
  }
  throw InputError(fmt::format(
      "a DPDK program is recorded through {}, which is not beside zonesim, in ../lib or in its "
      "build tree. Build it with 'tools/bazel build //:dpdk', or name it with --mempool-driver",
      kDriver));
}

// DPDK refuses such a file too, but only after the program has started.
std::string checked_driver(const fs::path& given) {
  std::error_code error;
  const fs::path driver = fs::canonical(given, error);
  if (error || !is_regular_file(driver, error)) {
    throw InputError(fmt::format("{}: cannot use it as the mempool driver: {}", given.string(),
                                 error ? error.message() : "it is not a file"));
  }
  for (fs::path path = driver;; path = path.parent_path()) {
    if ((fs::status(path).permissions() & fs::perms::others_write) != fs::perms::none) {
      throw InputError(
          fmt::format("DPDK will not load {}, because anyone can write to {}; copy it elsewhere, "
                      "and name the copy with --mempool-driver",
                      driver.string(), path.string()));
    }
    if (!path.has_relative_path()) return driver;
  }
}

}  // namespace

std::optional<size_t> find_dpdk_program(const Arguments& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::optional<fs::path> program = find_program(words[i]);
    if (program && starts_dpdk(*program)) return i;
  }
  return std::nullopt;
}

Arguments with_recording_ops(Arguments words, size_t program,
                             const std::optional<std::string>& driver) {
  const auto first = words.begin() + static_cast<ptrdiff_t>(program) + 1;
  const auto sets_ops = [](const std::string& word) { return word.starts_with(kOpsFlag); };
  if (std::any_of(first, std::find(first, words.end(), "--"), sets_ops)) {
    throw UsageError(
        fmt::format("the program's arguments have {}, which zonesim must set to {}: leave it out, "
                    "or give --as uzone to run them as they are",
                    kOpsFlag, kOps));
  }
  const std::string path = checked_driver(driver ? fs::path(*driver) : find_driver());
  words.insert(first, {"-d", path, kOpsFlag, kOps});
  return words;
}

}  // namespace zonesim::record
