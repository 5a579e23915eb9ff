// The copy loop, and a front that one thread owns.
#include <criterion/criterion.h>
#include <uzone/percpu/front.h>

#include <algorithm>
#include <array>
#include <vector>

namespace {

using namespace uzone::internal;

void* numbered(size_t number) { return reinterpret_cast<void*>(number + 2); }

void check_copies() {
  std::vector<void*> from(150);
  for (size_t i = 0; i < from.size(); ++i) from[i] = numbered(i);
  for (size_t count = 0; count <= 130; ++count) {
    for (size_t skew = 0; skew < 8; ++skew) {
      std::vector<void*> to(150);
      std::vector<void*> expected(150);
      copy_items(&to[8 + skew], &from[skew / 2], count);
      std::copy_n(&from[skew / 2], count, &expected[8 + skew]);
      cr_assert(to == expected, "%zu items, skew %zu", count, skew);
    }
  }
}

}  // namespace

Test(copy, moves_exactly_its_run_at_any_length_and_alignment) {
  check_copies();
#if defined(__x86_64__)
  uzone_internal_wide_copy = SIZE_MAX;  // as on a CPU without AVX
  check_copies();
#endif
}

Test(front, a_new_one_neither_gives_nor_takes) {
  Front front;
  void* out = nullptr;
  cr_assert_not(front.pop(out));
  cr_assert_not(front.push(numbered(0)));
  cr_assert(front.stack.pop_bulk({}) && front.stack.push_bulk({}));
  cr_assert_eq(front.size(), 0);
}

Test(front, single_calls_try_the_slot_and_then_the_stack) {
  std::array<void*, 2> bucket{};
  Front front;
  front.stack = {bucket.data(), bucket.data(), bucket.data() + 2};
  front.slot.open();
  for (size_t i = 0; i < 3; ++i) cr_assert(front.push(numbered(i)));
  cr_assert_not(front.push(numbered(3)));
  uzone_internal_hits hits = kNoHits;
  front.write_to(hits);
  cr_assert(front.size() == 3 && sample_size(hits, front, 9) == 3 &&
            sample_size(hits, front, 2) == 2);
  void* out = nullptr;
  for (const size_t expected : {0, 2, 1}) cr_assert(front.pop(out) && out == numbered(expected));
  cr_assert_not(front.pop(out));
}

// A free that had passed its test before the recall stores its item after the first look.
Test(front, a_recall_takes_each_item_once_and_leaves_the_rest_to_the_owner) {
  std::array<void*, 8> bucket{};
  Front front;
  front.stack = {bucket.data(), bucket.data(), bucket.data() + bucket.size()};
  front.slot.open();
  for (size_t i = 0; i < 3; ++i) cr_assert(front.push(numbered(i)));
  uzone_internal_hits hits = kNoHits;
  front.write_to(hits);
  const auto arrive_late = [&](size_t number) {
    *uzone_internal_place(hits.top) = numbered(number);
    hits.top += sizeof(void*);
  };

  recall(hits);
  void* out = nullptr;
  cr_assert_not(uzone_internal_pop(&hits, &out) || uzone_internal_pop_bulk(&hits, &out, 1) ||
                uzone_internal_push(&hits, &out) || uzone_internal_push_bulk(&hits, &out, 1));
  Recalled taken = take_recalled(hits);
  cr_assert(taken.from_slot == numbered(0) &&
            std::ranges::equal(taken.from_stack, std::array{numbered(1), numbered(2)}));
  cr_assert_eq(sample_size(hits, front, 9), 0);

  arrive_late(3);
  taken = take_recalled(hits);
  cr_assert(taken.from_slot == nullptr &&
            std::ranges::equal(taken.from_stack, std::array{numbered(3)}));

  arrive_late(4);
  front.read_from(hits, hits.top);
  cr_assert(front.size() == 1 && front.pop(out) && out == numbered(4) && !is_recalled(hits));
}

Test(front, bulk_calls_are_all_or_nothing) {
  std::array<void*, 4> bucket{};
  Stack stack{bucket.data(), bucket.data(), bucket.data() + 4};
  const std::array three{numbered(0), numbered(1), numbered(2)};
  cr_assert(stack.push_bulk(three));
  cr_assert_not(stack.push_bulk(three));
  std::array<void*, 2> out{};
  cr_assert(stack.pop_bulk(out) && out[0] == numbered(1) && out[1] == numbered(2));
  cr_assert_not(stack.pop_bulk(out));
  cr_assert_eq(stack.size(), 1);
}
