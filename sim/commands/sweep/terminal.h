// What a long command owes the person who waits for it: progress, and a way to stop.
#pragma once

#include <cstddef>

namespace zonesim {

// From now on Ctrl-C and SIGTERM only interrupt the inputs, so that a second press cannot cut the
// results short while they are written.
void catch_interrupts();

// On standard error, if that is a terminal. It leaves the line blank.
class ProgressBar {
 public:
  explicit ProgressBar(size_t cells);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(size_t done) const;

 private:
  size_t cells_;
  bool is_shown_;
};

}  // namespace zonesim
