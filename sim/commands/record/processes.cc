// Each process gets a file of its own, so that none overwrites that of an earlier one.
#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "sim/base/error.h"
#include "sim/commands/record/recorders.h"

namespace zonesim::record {

Catch record_processes(const Job& job) {
  namespace fs = std::filesystem;
  if (job.folder.string().find("%p") != std::string::npos)
    throw OptionError("output", "expected a folder without %p, which stands for a process's id");
  Arguments variables = {"UZONE_RECORD=" + (job.folder / "%p").string()};
  if (job.max_bytes) variables.push_back(fmt::format("UZONE_RECORD_MAX={}", *job.max_bytes));

  Catch caught{run_child(job.program, variables, job.output)};
  std::vector<std::pair<uintmax_t, fs::path>> by_size;  // a daemon's may still be growing
  for (const fs::directory_entry& entry : fs::directory_iterator(job.folder))
    by_size.emplace_back(entry.file_size(), entry.path());
  std::ranges::sort(by_size, std::greater());
  for (const auto& [bytes, path] : by_size) {
    if (bytes > 0) caught.files.push_back(path);
  }
  return caught;
}

}  // namespace zonesim::record
