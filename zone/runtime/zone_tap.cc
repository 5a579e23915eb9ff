#include <uzone/zone/runtime/zone_tap.h>

#include <uzone/zone/runtime/registry.h>

#include <mutex>

namespace uzone::internal {
namespace {

// Whoever changes this goes through all the zones afterwards, and a new zone reads it once it is in
// the list. So no zone is missed, and making one waits for nobody.
constinit std::atomic<bool> wanted = false;

// If a fork cuts this short, std::call_once starts again in the child. The guard of a static
// variable would wait there for ever.
void read_environment() {
  static constinit std::once_flag once;
  std::call_once(once, [] {
    if (trace::start_from_environment()) wanted.store(true);
  });
}

}  // namespace

void ZoneTap::start_all(std::string_view file, uint64_t max_bytes) {
  read_environment();
  registry::switch_recording([&] {
    trace::start(file, max_bytes);
    wanted.store(true);
  });
}

uint64_t ZoneTap::stop_all() noexcept {
  uint64_t lost = 0;
  registry::switch_recording([&] {
    lost = trace::stop();
    wanted.store(false);
  });
  return lost;
}

ZoneTap::ZoneTap() { read_environment(); }

bool ZoneTap::is_wanted() { return wanted.load(); }

void ZoneTap::turn_on(const trace::Zone& zone, std::string_view name) {
  number_.store(trace::join(zone, name), std::memory_order_relaxed);
  is_on_.store(true);
}

void ZoneTap::turn_off() {
  if (is_on_.exchange(false)) trace::leave(number_.load(std::memory_order_relaxed));
}

}  // namespace uzone::internal
