// A table of file descriptors that the program cannot reach.
//
// A program may close any descriptor at any moment, and open a file of its own under that number.
// No check before a write could tell in time. So the recorder's descriptors belong to a thread that
// has left the process's table, and that does nothing but make system calls for its owner. A fork
// or an exec passes none of them on.
#pragma once

#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <thread>
#include <type_traits>

namespace uzone::internal::trace {

inline bool is_same_file(const struct statx& a, const struct statx& b) {
  return a.stx_ino == b.stx_ino && a.stx_dev_major == b.stx_dev_major &&
         a.stx_dev_minor == b.stx_dev_minor;
}

// For one thread at a time.
class PrivateDescriptors {
 public:
  // The table starts with copies of the program's descriptors below `copies`. Throws
  // std::system_error.
  explicit PrivateDescriptors(unsigned copies = 0);
  PrivateDescriptors(const PrivateDescriptors&) = delete;
  PrivateDescriptors& operator=(const PrivateDescriptors&) = delete;
  // Closes them all.
  ~PrivateDescriptors();

  // 0, or the errno with which the kernel refused a table. The calls then act on the program's.
  int error() const { return error_; }

  // Makes a system call, and returns its result or a negative errno. A signal that it raises, such
  // as SIGPIPE, is never delivered.
  template <class... Arguments>
  long call(long number, Arguments... arguments) {
    return perform({number, word(arguments)...});
  }
  // Empty if the descriptor is not open.
  std::optional<struct statx> status(long descriptor);
  // Waits at most this long, which is below a second, for the descriptor to take a write.
  bool is_writable(long descriptor, long ns);

 private:
  using Call = std::array<long, 6>;
  enum Turn : uint32_t { kThread, kOwner, kEnd };

  template <class Argument>
  static long word(Argument argument) {
    if constexpr (std::is_pointer_v<Argument>) {
      return reinterpret_cast<long>(argument);
    } else {
      return static_cast<long>(argument);
    }
  }
  long perform(const Call& call);
  void serve(unsigned copies);
  // Passes the turn, and returns the next one.
  Turn pass(Turn to);
  Turn wait_out(Turn turn);

  std::atomic<uint32_t> turn_ = kThread;  // who may touch the three fields below
  Call call_ = {};
  long result_ = 0;
  int error_ = 0;
  std::thread thread_;
};

}  // namespace uzone::internal::trace
