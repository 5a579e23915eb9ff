// Where a recording grows, so that an existing file is replaced only by one that has calls.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace zonesim::record {

// A new folder beside the output, removed with what is left in it. It has a visible name, because
// the recording is found there if zonesim is killed.
class Staging {
 public:
  // Throws InputError if `output` cannot be written, and UsageError if it is not a regular file, or
  // is one of the files in `kept`, which must not be overwritten.
  Staging(const std::string& output, std::span<const std::string> kept);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  const std::filesystem::path& folder() const { return folder_; }

  // Renames `file` to the output's name, plus `suffix`. Returns that name, to show to the user.
  std::string keep(const std::filesystem::path& file, const std::string& suffix = "");

 private:
  std::string output_;
  std::filesystem::path folder_;
  bool holds_the_only_copy_ = false;
};

}  // namespace zonesim::record
