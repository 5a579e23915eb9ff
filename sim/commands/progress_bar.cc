#include "sim/commands/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace zonesim {
namespace {

constexpr int kBarWidth = 30;
constexpr int kTextWidth = 42;
constexpr int kLineWidth = kBarWidth + kTextWidth + 5;  // with an echoed ^C

}  // namespace

ProgressBar::ProgressBar() : is_shown_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (is_shown_) std::fprintf(stderr, "\r%*s\r", kLineWidth, "");
}

void ProgressBar::show(double done, std::string_view text) const {
  if (!is_shown_) return;
  const std::string bar(static_cast<size_t>(std::clamp(done, 0.0, 1.0) * kBarWidth), '#');
  std::fputs(fmt::format("\r[{:{}}] {:{}}", bar, kBarWidth, text, kTextWidth).c_str(), stderr);
}

}  // namespace zonesim
