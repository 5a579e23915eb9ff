// The bound against an exhaustive search.
#include "sim/engine/counted/bound.h"

#include <criterion/criterion.h>

#include <span>
#include <vector>

#include "sim/base/random.h"

namespace {

// Tries everything that a cache could do: at each call, serve it from the cache if it fits, or make
// a trip, needed or not, and come back with any fill level. A free is positive.
uint64_t fewest_trips(std::span<const int> calls, int capacity, int level) {
  if (calls.empty()) return 0;
  const int served = level + calls[0];
  uint64_t best = UINT64_MAX;
  if (served >= 0 && served <= capacity) best = fewest_trips(calls.subspan(1), capacity, served);
  for (int next = 0; next <= capacity; ++next) {
    best = std::min(best, 1 + fewest_trips(calls.subspan(1), capacity, next));
  }
  return best;
}

uint64_t fewest_from_any_level(std::span<const int> calls, int capacity) {
  uint64_t best = UINT64_MAX;
  for (int level = 0; level <= capacity; ++level)
    best = std::min(best, fewest_trips(calls, capacity, level));
  return best;
}

void play(zonesim::Bound& bound, std::span<const int> calls) {
  for (const int call : calls) call > 0 ? bound.free(call) : bound.alloc(-call);
}

}  // namespace

Test(bound, equals_an_exhaustive_search) {
  zonesim::Random random(1);
  for (int round = 0; round < 1500; ++round) {
    const int capacity = static_cast<int>(random.between(0, 4));
    const int largest = static_cast<int>(random.between(1, 6));
    std::vector<int> calls(random.between(0, 7));
    for (int& call : calls) call = static_cast<int>(random.between(0, 2 * largest)) - largest;
    const auto head = std::span(calls).first(random.between(0, calls.size()));
    const auto tail = std::span(calls).subspan(head.size());

    zonesim::Bound filled(capacity);
    play(filled, head);
    zonesim::Bound restarted = filled;
    filled.end_fill();
    restarted.restart();
    play(filled, tail);
    play(restarted, tail);

    const uint64_t tail_trips = fewest_from_any_level(tail, capacity);
    cr_assert_eq(filled.trips(), fewest_trips(calls, capacity, 0), "round %d", round);
    cr_assert_eq(filled.trips_after_fill(), tail_trips, "round %d", round);
    cr_assert_eq(restarted.trips(), tail_trips, "round %d", round);
  }
}
