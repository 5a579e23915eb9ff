// What the feature tests share.
#pragma once

#include <criterion/criterion.h>
#include <sched.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

namespace uzone::test {

#ifdef UZONE_CHECKED
inline constexpr bool kChecked = true;
#else
inline constexpr bool kChecked = false;
#endif

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool kAsan = true;
#elif defined(__has_feature)
inline constexpr bool kAsan = __has_feature(address_sanitizer);
#else
inline constexpr bool kAsan = false;
#endif

using Items = std::vector<void*>;

inline uintptr_t address_of(const void* item) { return reinterpret_cast<uintptr_t>(item); }

// Allocates one by one until a call fails or there are `most`.
template <class Caller>
[[gnu::noinline]] Items take(Caller& caller, size_t most = SIZE_MAX) {
  Items items;
  while (items.size() < most) {
    void* item = caller.alloc();
    if (item == nullptr) break;
    items.push_back(item);
  }
  return items;
}

// Frees the last `count` one by one.
template <class Caller>
[[gnu::noinline]] void give(Caller& caller, Items& items, size_t count = SIZE_MAX) {
  for (; count != 0 && !items.empty(); --count, items.pop_back()) caller.free(items.back());
}

// How many items can be had now. They are freed again.
template <class Caller>
size_t available(Caller& caller, size_t most = SIZE_MAX) {
  Items items = take(caller, most);
  const size_t count = items.size();
  give(caller, items);
  return count;
}

inline bool distinct(Items items) {
  std::ranges::sort(items);
  return std::ranges::adjacent_find(items) == items.end();
}

// The CPUs that the process could use at the first call.
inline const std::vector<int>& cpus() {
  static const std::vector<int> allowed = [] {
    cpu_set_t set;
    cr_assert_eq(sched_getaffinity(0, sizeof set, &set), 0);
    std::vector<int> numbers;
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (CPU_ISSET(cpu, &set)) numbers.push_back(cpu);
    }
    return numbers;
  }();
  return allowed;
}

inline void move_to(int cpu) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) std::abort();
}

inline void on_first_cpu() { move_to(cpus().front()); }
inline void on_last_cpu() { move_to(cpus().back()); }

// Leaves `count` or more items in the last CPU's cache, from a thread that then ends.
inline void strand(Zone& zone, size_t count) {
  std::thread([&] {
    on_last_cpu();
    available(zone, count);
  }).join();
}

}  // namespace uzone::test
