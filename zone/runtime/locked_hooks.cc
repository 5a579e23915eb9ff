#include <uzone/zone/runtime/locked_hooks.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace uzone::internal {
namespace {

struct Postponed {
  const void* zone = nullptr;
  void (*hook)(void*) = nullptr;
  void* context = nullptr;
  size_t times = 0;
};

thread_local LockedHooks* innermost = nullptr;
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

LockedHooks::LockedHooks(bool needed, std::atomic<int>& stalls)
    : needed_(needed), stalls_(stalls), guard_(needed) {
  if (needed_) outer_ = std::exchange(innermost, this);
}

LockedHooks::~LockedHooks() {
  if (!needed_) return;
  innermost = outer_;
  if (outer_ == nullptr) call_postponed();
}

LockedHooks::Stall::Stall(bool has_own) : first_(has_own ? innermost->outer_ : innermost) {
  count(1);
}

void LockedHooks::Stall::count(int change) {
  for (LockedHooks* stretch = first_; stretch != nullptr; stretch = stretch->outer_)
    stretch->stalls_ += change;
}

void LockedHooks::call_unlocked(const void* zone, void (*hook)(void*), void* context) {
  if (innermost != nullptr) {
    for (Postponed& call : postponed) {
      if (call.times != 0 && call.zone != zone) continue;
      call = {.zone = zone, .hook = hook, .context = context, .times = call.times + 1};
      return;
    }
  }
  const NoCancellation guard;
  hook(context);
}

void LockedHooks::pause() {
  if (innermost->outer_ != nullptr) return;
  LockedHooks* const own = std::exchange(innermost, nullptr);
  call_postponed();
  innermost = own;
}

void LockedHooks::forget(const void* zone) {
  std::ranges::fill(std::ranges::remove(postponed, zone, &Postponed::zone), Postponed{});
}

}  // namespace uzone::internal
