// Reads rotated capture files, one after another, as one capture.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sim/input/pcap/frame.h"

namespace zonesim {

// Opens the files that follow an input's first, each when its turn comes: there may be more of
// them than a process can hold open. Any thread may call it.
class LaterFiles {
 public:
  explicit LaterFiles(bool spool_pipes) : spool_pipes_(spool_pipes) {}
  std::shared_ptr<const File> open(const std::string& path);

 private:
  bool spool_pipes_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const File>> spooled_;
};

// Throws InputError: the file is not a capture, and yet one of several.
[[noreturn]] void refuse_joining(const std::string& name);

// Throws InputError at once if a file is missing, and not after reading those before it.
std::unique_ptr<FrameSource> join_captures(std::unique_ptr<FrameReader> first,
                                           std::vector<std::string> paths,
                                           std::shared_ptr<LaterFiles> files);

}  // namespace zonesim
