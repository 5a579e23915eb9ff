// The heap, against a map of what is live and against layouts worked out by arithmetic.
#include "sim/commands/study/aligned_heap/heap/heap.h"

#include <criterion/criterion.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "sim/base/random.h"

namespace zonesim::heap {
namespace {

alignas(4096) std::byte memory[1 << 20];

ptrdiff_t at(const void* object) { return static_cast<const std::byte*>(object) - memory; }

// Fills each object with a byte of its own, and expects to find it there at the end.
class Model {
 public:
  Model(std::span<std::byte> space, Search search) : heap(space, search), space_(space) {}

  bool alloc(uint32_t size, uint32_t align, uint32_t offset) {
    auto* object = static_cast<std::byte*>(heap.alloc(size, align, offset));
    if (object == nullptr) return false;
    const auto above = live.lower_bound(object);
    const std::byte* limit = above == live.end() ? space_.data() + space_.size() : above->first;
    const std::byte* floor = space_.data();
    if (above != live.begin()) floor = std::prev(above)->first + std::prev(above)->second;
    if (object < floor || object + size > limit || object == limit) cr_assert_fail("overlap");
    if ((reinterpret_cast<uintptr_t>(object) + offset) % align != 0) cr_assert_fail("misaligned");
    std::fill_n(object, size, mark(object));
    live[object] = size;
    return true;
  }

  void free(size_t index) {
    const auto [object, size] = *std::next(live.begin(), index);
    if (std::count(object, object + size, mark(object)) != size) cr_assert_fail("overwritten");
    heap.free(object);
    live.erase(object);
  }

  Heap heap;
  std::map<std::byte*, uint32_t> live;

 private:
  static std::byte mark(const std::byte* object) { return static_cast<std::byte>(mix(at(object))); }

  std::span<std::byte> space_;
};

// Returns how many requests were refused.
int run_sequence(std::span<std::byte> space, Search search, uint64_t seed) {
  Model model(space, search);
  Random random(seed);
  int refused = 0;
  for (int step = 0; step < 4000; ++step) {
    const uint64_t free_percent = step / 500 % 2 == 0 ? 25 : 70;
    if (!model.live.empty() && random.below(100) < free_percent) {
      model.free(random.below(model.live.size()));
    } else {
      const uint32_t size = random.below(random.below(8) == 0 ? 5000 : 130);
      const uint32_t align = random.below(2) == 0 ? 4 : 4 << random.below(8);
      refused += model.alloc(size, align, 4 * random.below(align / 4)) ? 0 : 1;
    }
    if (step % 16 == 0) model.heap.audit();
  }
  while (!model.live.empty()) model.free(random.below(model.live.size()));
  model.heap.flush();
  const std::vector<Extent> blocks = model.heap.audit();
  cr_assert(blocks.size() == 1 && blocks[0].free);
  cr_assert_eq(blocks[0].size, model.heap.bytes() - 16);
  return refused;
}

Test(heap, no_overlap_alignment_kept_and_everything_coalesces) {
  for (const Search search : {Search::original, Search::round_up, Search::padded}) {
    for (uint64_t seed = 0; seed < 16; ++seed) {
      const std::span<std::byte> space = std::span(memory).subspan(4 * seed);
      cr_assert_eq(run_sequence(space, search, seed), 0);
      cr_assert_gt(run_sequence(space.first(20'000), search, seed), 0);
    }
  }
}

Test(heap, bins_are_exact_and_then_powers_of_two) {
  cr_assert_eq(bin_of(8), 0);
  cr_assert_eq(bin_of(12), 1);
  cr_assert_eq(bin_of(8 + 4 * 255), 255);
  cr_assert_eq(bin_of(8 + 1024), 256);
  cr_assert_eq(bin_of(8 + 2044), 256);
  cr_assert_eq(bin_of(8 + 2048), 257);
}

Test(heap, an_object_goes_at_the_high_end) {
  Heap heap(memory, Search::original);
  heap.free(heap.alloc(2000));  // data from 8 to 2008
  cr_assert_eq(at(heap.alloc(100)), 1908);
  cr_assert_eq(at(heap.alloc(40, 64, 4)), 29 * 64 - 4);
  cr_assert_eq(heap.bytes(), 2016);
}

Test(heap, the_small_cache_takes_any_free_but_serves_only_unaligned_requests) {
  Heap heap(memory, Search::original);
  void* first = heap.alloc(40, 64, 4);
  heap.free(first);
  cr_assert_neq(heap.alloc(40, 64, 4), first);
  cr_assert_eq(heap.stats().cache_lookups, 0);
  cr_assert_eq(heap.alloc(40), first);
  cr_assert_eq(heap.stats().cache_hits, 1);
}

Test(heap, the_small_cache_holds_64) {
  Heap heap(memory, Search::original);
  std::array<void*, 65> objects;
  for (void*& object : objects) object = heap.alloc(24);
  for (void* object : objects) heap.free(object);
  cr_assert_eq(std::ranges::count(heap.audit(), true, &Extent::free), 1);
}

Test(heap, refuses_what_cannot_fit) {
  Heap heap(std::span(memory, 1024), Search::padded);
  cr_assert_null(heap.alloc(UINT32_MAX));
  cr_assert_null(heap.alloc(8, 1U << 31, 4));
  cr_assert_null(heap.alloc(1012));
  cr_assert_eq(at(heap.alloc(1008)), 8);
  cr_assert_throw(Heap(std::span(memory, 4), Search::padded), std::invalid_argument);
}

Test(heap, the_audit_notices_an_overrun) {
  Heap heap(memory, Search::original);
  auto* object = static_cast<std::byte*>(heap.alloc(16));
  object[16] = std::byte{4};
  cr_assert_throw(heap.audit(), std::logic_error);
}

}  // namespace
}  // namespace zonesim::heap
