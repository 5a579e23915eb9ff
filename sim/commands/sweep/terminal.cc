#include "sim/commands/sweep/terminal.h"

#include <csignal>

#include "sim/input/stream/interrupt.h"

namespace zonesim {

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { inputs_interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace zonesim
