// What the tests of a recording's file share.
#pragma once

#include <unistd.h>
#include <uzone/zone/record.h>
#include <uzone/zone/zone.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "tests/zone/record/decoded.h"

namespace uzone::test {

enum Cause : uint8_t { kSizeCap, kSlowFile, kNoBuffer, kManyZones };

inline void make_pairs(int pairs) {
  Zone zone({.size = 64});
  for (int i = 0; i < pairs; ++i) zone.free(zone.alloc());
}

inline void record_pairs(const std::string& file, int pairs) {
  start_recording(file);
  make_pairs(pairs);
  stop_recording();
}

// Until the file has this many calls.
inline void await(const std::string& file, size_t calls) {
  while (std::filesystem::file_size(file) == 0 || decode(file).calls.size() < calls) usleep(5000);
}

inline std::string contents_of(const std::string& file) {
  return (std::ostringstream() << std::ifstream(file).rdbuf()).str();
}

inline std::string with_pid(const std::string& file, pid_t pid = getpid()) {
  return file + "." + std::to_string(pid);
}

}  // namespace uzone::test
