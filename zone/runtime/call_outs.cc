#include <uzone/zone/runtime/call_outs.h>

#include <array>
#include <cstddef>
#include <utility>

namespace uzone::internal {
namespace {

struct Postponed {
  void (*hook)(void*) = nullptr;
  void* context = nullptr;
  size_t times = 0;
};

thread_local size_t depth = 0;
// One for each zone that fails within one outer call. Beyond these, the hook is not called.
thread_local std::array<Postponed, 16> postponed;

void call_postponed() {
  // A hook may start a stretch of its own, so the list is taken away first.
  for (const Postponed& call : std::exchange(postponed, {})) {
    for (size_t i = 0; i < call.times; ++i) call.hook(call.context);
  }
}

}  // namespace

LockedHooks::LockedHooks(bool needed) : needed_(needed), guard_(needed) {
  if (needed_) ++depth;
}

LockedHooks::~LockedHooks() {
  if (needed_ && --depth == 0 && postponed[0].times != 0) call_postponed();
}

void LockedHooks::call_unlocked(void (*hook)(void*), void* context) {
  if (depth == 0) {
    const NoCancellation guard;
    return hook(context);
  }
  for (Postponed& call : postponed) {
    if (call.times != 0 && (call.hook != hook || call.context != context)) continue;
    call = {.hook = hook, .context = context, .times = call.times + 1};
    return;
  }
}

}  // namespace uzone::internal
