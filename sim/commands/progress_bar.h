// Shows a long command's progress on standard error, if that is a terminal.
#pragma once

#include <string_view>

namespace zonesim {

// The destructor erases the bar.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // `done` is from 0 to 1, and the text is short.
  void show(double done, std::string_view text) const;

 private:
  bool is_shown_;
};

}  // namespace zonesim
