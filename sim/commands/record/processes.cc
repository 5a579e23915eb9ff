// Records a program, its children, and any daemon that it leaves behind, each in a file of its own.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <thread>

#include "sim/base/error.h"
#include "sim/commands/record/recording.h"

namespace zonesim::record {
namespace {

// Empty if the process has gone.
std::string read_proc(const std::string& pid, const char* file) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, file)).rdbuf();
  return text.str();
}

// The parent of each process that has not ended.
std::map<pid_t, pid_t> parents_by_process() {
  std::map<pid_t, pid_t> parents;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const std::string pid = entry.path().filename();
    if (pid.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string line = read_proc(pid, "stat");  // PID (NAME) STATE PARENT ...
    std::istringstream fields(line.substr(line.rfind(')') + 1));
    char state = 0;
    if (pid_t parent = 0; fields >> state >> parent && state != 'Z')
      parents[std::stoi(pid)] = parent;
  }
  return parents;
}

bool can_record(pid_t pid) {
  const std::string maps = read_proc(std::to_string(pid), "maps");
  try {
    return maps.find("/libuzone") != std::string::npos ||
           maps.find("/librte_mempool_uzone") != std::string::npos ||
           has_string(fmt::format("/proc/{}/exe", pid), "UZONE_RECORD");
  } catch (const InputError&) {
    return false;  // it has just ended
  }
}

// A child of ours that has uzone in it, or in a descendant; or 0. Other processes that a script
// leaves behind are not waited for, but they get half a second in which to exec such a program.
pid_t find_daemon() {
  constexpr int kLooks = 10;
  for (int look = 0; look < kLooks; ++look) {
    const std::map<pid_t, pid_t> parents = parents_by_process();
    std::vector<std::pair<pid_t, pid_t>> family = {{getpid(), 0}};  // each with our child above it
    for (size_t i = 0; i < family.size(); ++i) {
      const auto [member, child] = family[i];
      if (child != 0 && can_record(member)) return child;
      for (const auto& [pid, parent] : parents) {
        if (parent == member) family.emplace_back(pid, child != 0 ? child : pid);
      }
    }
    if (family.size() == 1) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return 0;
}

}  // namespace

Recorded record_processes(const Job& job) {
  namespace fs = std::filesystem;
  if (job.folder.string().find("%p") != std::string::npos)
    throw OptionError("output", "expected a folder without %p, which stands for a process's id");
  Arguments variables = {"UZONE_RECORD=" + (job.folder / "%p").string()};
  if (job.max_bytes) variables.push_back(fmt::format("UZONE_RECORD_MAX={}", *job.max_bytes));

  Recorded recorded{run_child(job.program, variables, job.output, find_daemon)};
  std::vector<std::pair<uintmax_t, fs::path>> by_size;  // a daemon's may still be growing
  for (const fs::directory_entry& entry : fs::directory_iterator(job.folder))
    by_size.emplace_back(entry.file_size(), entry.path());
  std::ranges::sort(by_size, std::greater());
  for (const auto& [bytes, path] : by_size) {
    if (bytes > 0) recorded.files.push_back(path);
  }
  return recorded;
}

}  // namespace zonesim::record
