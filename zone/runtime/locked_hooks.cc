#include <uzone/zone/runtime/locked_hooks.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace uzone::internal {
namespace {

struct Postponed {
  const void* zone = nullptr;
  void (*hook)(void*) = nullptr;
  void* context = nullptr;
  size_t times = 0;
};

thread_local size_t stretches = 0;
// One entry for each zone that hits its limit during one stretch. If the list is full, the hook is
// called at once.
thread_local std::array<Postponed, 16> postponed;

// A hook may start a stretch of its own, or destroy a zone, so the list is read afresh each time.
void call_postponed() {
  while (postponed[0].times != 0) {
    const Postponed call = postponed[0];
    if (--postponed[0].times == 0) LockedHooks::forget(call.zone);
    call.hook(call.context);
  }
}

}  // namespace

LockedHooks::LockedHooks(bool needed) : needed_(needed), guard_(needed) {
  if (needed_) ++stretches;
}

LockedHooks::~LockedHooks() {
  if (needed_ && --stretches == 0) call_postponed();
}

void LockedHooks::call_unlocked(const void* zone, void (*hook)(void*), void* context) {
  if (stretches != 0) {
    for (Postponed& call : postponed) {
      if (call.times != 0 && call.zone != zone) continue;
      call = {.zone = zone, .hook = hook, .context = context, .times = call.times + 1};
      return;
    }
  }
  const NoCancellation guard;
  hook(context);
}

size_t LockedHooks::depth() { return stretches; }

void LockedHooks::pause() {
  if (--stretches == 0) call_postponed();
  ++stretches;
}

void LockedHooks::forget(const void* zone) {
  std::ranges::fill(std::ranges::remove(postponed, zone, &Postponed::zone), Postponed{});
}

}  // namespace uzone::internal
