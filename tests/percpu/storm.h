// More threads than cores, under signals and forced migration.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

// A test counts its aborts here by including count_aborts.h first.
extern "C" std::atomic<uint64_t> uzone_test_aborts;

namespace uzone::test {

// Which path this test target must find in use.
bool rseq_expected();

// Keeps the calling thread on the CPU where it is.
void pin_here();

size_t storm_threads();

struct StormCounts {
  uint64_t aborts = 0;
  uint64_t signals = 0;     // handled
  uint64_t migrations = 0;  // seen by the threads themselves

  // Whether there was enough of each kind that this machine and path can give, and no other.
  bool enough() const;
};

// Calls step(thread) over and over on each of storm_threads() threads, until the counts are enough
// or half a minute has passed.
StormCounts storm(const std::function<void(size_t thread)>& step);

}  // namespace uzone::test
