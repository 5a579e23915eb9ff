// The signal handler and the bar.
#include "sim/commands/sweep/terminal.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "sim/input/stream/interrupt.h"

namespace zonesim {
namespace {

constexpr int kBarWidth = 30;
constexpr int kLineWidth = 60;  // with the counts, and an echoed ^C

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { inputs_interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

ProgressBar::ProgressBar(size_t cells) : cells_(cells), is_shown_(isatty(STDERR_FILENO) == 1) {
  show(0);
}

ProgressBar::~ProgressBar() {
  if (is_shown_) std::fprintf(stderr, "\r%*s\r", kLineWidth, "");
}

void ProgressBar::show(size_t done) const {
  if (!is_shown_) return;
  const std::string bar(done * kBarWidth / cells_, '#');
  std::fprintf(stderr, "\r[%-*s] %zu/%zu cells", kBarWidth, bar.c_str(), done, cells_);
}

}  // namespace zonesim
