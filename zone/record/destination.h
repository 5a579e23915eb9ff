// Where a recording's bytes go: a file that holds nothing else, or a pipe that cannot hold the
// program up for long.
#pragma once

#include <uzone/zone/record/private_descriptors.h>

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace uzone::internal::trace {

class Destination {
 public:
  // "%p" in `name` is the process id, and a relative name starts from `folder`. If another
  // recording is using the file, ".PID" is added to the name. If the file has data, it is first
  // renamed to NAME.1, or the next number that is free. Throws std::system_error.
  Destination(const std::filesystem::path& folder, std::string name);

  std::string_view name() const { return path_.native(); }

  // Waits for a pipe's reader to come, and to read. Throws std::runtime_error.
  void write(std::string_view bytes);
  // From now on write() gives up on a reader that is slow. Any thread may call it.
  void hurry();
  void close() { descriptors_.reset(); }

 private:
  // Leaves descriptor_ negative if the file is a FIFO that has no reader yet.
  void open();
  // Whether the open file is ours to write. If not, path_ is the name to try next.
  bool claim();
  bool is_in_use(const struct statx& file);
  bool set_aside(const struct statx& file);
  void wait_for_reader(uint64_t since_ns);

  std::filesystem::path path_;
  mode_t mode_ = 0666;
  std::optional<PrivateDescriptors> descriptors_{std::in_place};
  long descriptor_ = -1;
  std::atomic<uint64_t> hurried_at_ns_ = 0;
};

}  // namespace uzone::internal::trace
