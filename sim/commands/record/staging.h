// Where a recording grows, so that an existing file is replaced only by one that is fit to.
#pragma once

#include <filesystem>
#include <string>

namespace zonesim::record {

// A new folder beside the output. It has a visible name, because the recording is found there if
// zonesim is killed.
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

}  // namespace zonesim::record
