// Layouts against arithmetic, and kegs against the pages that they were given.
#include <criterion/criterion.h>
#include <unistd.h>
#include <uzone/slab/keg.h>
#include <uzone/slab/page_map.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "tests/slab/memory.h"

namespace {

using namespace uzone::internal;
using uzone::test::PageLedger;

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

uintptr_t address(const void* item) { return reinterpret_cast<uintptr_t>(item); }

KegOptions on(PageLedger& ledger) {
  return {.user_pages = {PageLedger::map, PageLedger::unmap, &ledger}};
}

std::vector<void*> take(Keg& keg, size_t count) {
  std::vector<void*> items(count);
  cr_assert_eq(keg.take(items), count);
  return items;
}

// The kernel's own record of MADV_HUGEPAGE.
bool advised_huge(const void* item) {
  std::ifstream smaps("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(smaps, line);) {
    uintptr_t begin = 0;
    uintptr_t end = 0;
    if (std::sscanf(line.c_str(), "%lx-%lx ", &begin, &end) == 2) {
      inside = begin <= address(item) && address(item) < end;
    } else if (inside && line.starts_with("VmFlags:")) {
      return line.find(" hg") != std::string::npos;
    }
  }
  return false;
}

// Takes enough to cross into a second slab at least.
void check_shape(size_t size, size_t align, size_t offset) {
  const size_t stride = (size + align - 1) / align * align;
  PageLedger ledger;
  {
    Keg keg(Layout(size, align, offset, Spacing::packed), on(ledger));
    std::vector<void*> items = take(keg, 1);
    const std::vector<void*> more = take(keg, keg.counts().free + 2);
    items.insert(items.end(), more.begin(), more.end());
    std::ranges::sort(items);
    uintptr_t previous_end = 0;
    bool sound = true;
    for (void* item : items) {
      sound &= (address(item) + offset) % align == 0 && address(item) >= previous_end &&
               ledger.holds(item, size);
      previous_end = address(item) + size;
    }
    cr_assert(sound, "size %zu, align %zu, offset %zu", size, align, offset);
    const KegCounts counts = keg.counts();
    cr_assert_eq(counts.carved, ledger.carved(size, align, offset));
    cr_assert_eq(counts.carved, items.size() + counts.free);
    cr_assert_gt(counts.carved * stride * 10, counts.bytes * 9);
    keg.put(items);
    cr_assert_eq(keg.counts().free, counts.carved);
  }
  cr_assert(ledger.slabs.empty());
}

}  // namespace

Test(layout, every_size_to_1_mib_wastes_under_a_tenth) {
  for (const size_t unit : {64 * kKiB, 2 * kMiB}) {
    for (const auto& [align, offset] : {std::pair<size_t, size_t>{1, 0}, {64, 4}, {4096, 1}}) {
      for (size_t size = 1; size <= kMiB; ++size) {
        const Layout layout(size, align, offset, Spacing::packed);
        const size_t bytes = layout.slab_bytes(unit, unit);
        const size_t items = layout.items_in(bytes);
        const size_t padded = (size + align - 1) / align * align;
        const size_t end = (align - offset) % align + (items - 1) * padded + size;
        if (bytes % unit != 0 || end > bytes || items * padded * 10 <= bytes * 9) {
          cr_assert_fail("size %zu, align %zu: %zu in %zu bytes", size, align, items, bytes);
        }
      }
    }
  }
}

Test(layout, picks_the_smallest_slab_that_will_do) {
  // Items of 40 KiB fill 62% of 64 KiB, and 94% of 128 KiB.
  cr_assert_eq(Layout(40 * kKiB, 8, 0, Spacing::packed).slab_bytes(0, 64 * kKiB), 128 * kKiB);
  // Items of 700 KiB fill 68% of 2 MiB, 85% of 4 MiB and 91% of 6 MiB.
  cr_assert_eq(Layout(700 * kKiB, 8, 0, Spacing::packed).slab_bytes(0, 2 * kMiB), 6 * kMiB);
}

Test(layout, spreads_items_over_an_odd_number_of_lines) {
  cr_assert_eq(Layout(2048, 64, 0, Spacing::spread).stride, 33 * 64);
  cr_assert_eq(Layout(192, 8, 0, Spacing::spread).stride, 3 * 64);
  cr_assert_eq(Layout(512, 256, 0, Spacing::spread).stride, 3 * 256);
}

Test(layout, colouring_uses_every_cache_set_for_under_a_hundredth) {
  for (const size_t size : {128, 256, 2048, 2304, 65536}) {
    Keg keg(Layout(size, 64, 0, Spacing::coloured));
    std::vector<void*> items = take(keg, 16 * kMiB / size);
    std::ranges::sort(items);
    std::set<uintptr_t> sets;
    for (size_t i = 0; i < items.size(); ++i) {
      sets.insert(address(items[i]) / 64 % 64);
      const char* last_byte = static_cast<char*>(items[i]) + size - 1;
      cr_assert(address(items[i]) % 64 == 0 && keg.locate(items[i]).offset == 0 &&
                keg.locate(last_byte).offset == size - 1);
      cr_assert(i == 0 || address(items[i]) >= address(items[i - 1]) + size);
    }
    // A 2 MiB slab holds only 31 of the largest.
    cr_assert_geq(sets.size(), size == 65536 ? 31 : 64, "size %zu", size);
    const KegCounts counts = keg.counts();
    if (size <= 256) cr_assert_gt(counts.carved * size * 100, counts.bytes * 99);
    cr_assert_gt(counts.carved * size * 10, counts.bytes * 9);
    keg.put(items);
    cr_assert_eq(keg.counts().free, counts.carved);
  }
}

Test(keg, items_of_any_shape_are_aligned_apart_and_inside_their_slabs) {
  for (const size_t size : {1, 3, 72, 256, 2176, 4097, 65535, 65537, 700'000, 1 << 20}) {
    for (size_t align = 1; align <= 4 * kMiB; align *= 2) {
      for (const size_t offset : {size_t{0}, size_t{4}, align - 1, 3 * align + 1}) {
        check_shape(size, align, offset);
      }
    }
  }
}

Test(keg, uses_partial_slabs_then_empty_ones_then_new_ones) {
  Keg keg(Layout(16 * kKiB, 8, 0, Spacing::packed));  // four to each of the first two slabs
  const std::vector<void*> first = take(keg, 4);
  const std::vector<void*> second = take(keg, 4);
  cr_assert_eq(keg.counts().slabs, 2);
  keg.put({&first[2], 1});
  keg.put(second);
  cr_assert_eq(take(keg, 1)[0], first[2]);
  cr_assert(take(keg, 4) == second);
  cr_assert_eq(keg.counts().slabs, 2);
  take(keg, 1);
  cr_assert_eq(keg.counts().slabs, 3);
}

Test(keg, trims_empty_slabs_alone) {
  Keg keg(Layout(16 * kKiB, 8, 0, Spacing::packed));
  const std::vector<void*> full = take(keg, 4);
  const std::vector<void*> empty = take(keg, 4);
  const std::vector<void*> partial = take(keg, 1);
  keg.put(empty);
  keg.trim();
  cr_assert_eq(keg.counts().slabs, 2);
  cr_assert_eq(keg.counts().carved, 5 + keg.counts().free);
  cr_assert_null(page_map::find(empty[0]));
  cr_assert_not_null(page_map::find(full[0]));
  cr_assert_not_null(page_map::find(partial[0]));
}

Test(keg, keeps_pages_that_it_has_no_way_to_return) {
  PageLedger ledger{.budget = 64 * kKiB};
  Keg keg(Layout(256, 8, 0, Spacing::packed), {.user_pages = {PageLedger::map, nullptr, &ledger}});
  keg.put(take(keg, 256));
  keg.trim();
  take(keg, 256);
}

Test(keg, never_writes_to_an_item) {
  Keg keg(Layout(64, 64, 0, Spacing::packed));
  const std::vector<void*> items = take(keg, 3000);
  for (void* item : items) std::memset(item, 'x', 64);
  keg.put(items);
  take(keg, 3000);
  const std::string pattern(64, 'x');
  cr_assert(std::ranges::all_of(
      items, [&](void* item) { return std::memcmp(item, pattern.data(), 64) == 0; }));
}

Test(keg, asks_for_huge_pages_once_it_is_large) {
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) cr_skip_test("no huge pages");
  Keg keg(Layout(2048, 64, 0, Spacing::packed));
  const std::vector<void*> small = take(keg, 1024);
  cr_assert_eq(keg.counts().bytes, 2 * kMiB);
  cr_assert_not(advised_huge(small.back()));
  const void* large = take(keg, 1)[0];
  cr_assert_eq(address(large) % (2 * kMiB), 0);
  cr_assert_eq(keg.counts().bytes, 4 * kMiB);
  cr_assert(advised_huge(large));

  Keg plain(Layout(2048, 64, 0, Spacing::packed), {.small_pages_until = SIZE_MAX});
  cr_assert_not(advised_huge(take(plain, 1025).back()));
}

Test(keg, short_of_memory_takes_small_slabs_and_later_recovers) {
  PageLedger ledger{.budget = 7 * 64 * kKiB};  // doubling alone would stop at four
  Keg keg(Layout(1024, 8, 0, Spacing::packed), on(ledger));
  std::vector<void*> items(1000);
  cr_assert_eq(keg.take(items), 7 * 64);
  cr_assert_eq(keg.take(items), 0);
  ledger.budget = SIZE_MAX / 2;
  cr_assert_eq(keg.take(items), 1000);
}

Test(page_map, finds_the_item_round_an_address) {
  Keg keg(Layout(100'000, 64, 4, Spacing::packed));
  for (void* item : take(keg, 50)) {
    const Keg::Place start = keg.locate(item);
    const Keg::Place end = keg.locate(static_cast<char*>(item) + 99'999);
    cr_assert(start.slab != nullptr && start.slab == end.slab && start.index == end.index);
    cr_assert(start.offset == 0 && end.offset == 99'999);
  }
}

Test(page_map, rejects_foreign_pointers) {
  Keg keg(Layout(1000, 64, 4, Spacing::packed));  // 63 items, 1024 apart, from byte 60 of 64 KiB
  Keg other(Layout(1000, 64, 4, Spacing::packed));
  const char* first = static_cast<char*>(take(keg, 1)[0]);
  const std::vector<char> heap(100);
  const int local = 0;
  const void* const outside[] = {nullptr,
                                 &local,
                                 heap.data(),
                                 &kKiB,
                                 reinterpret_cast<void*>(uintptr_t{1} << 48),
                                 reinterpret_cast<void*>(UINTPTR_MAX)};
  for (const void* pointer : outside) {
    cr_assert_null(page_map::find(pointer));
    cr_assert_null(keg.locate(pointer).slab);
  }
  cr_assert_null(keg.locate(take(other, 1)[0]).slab);
  cr_assert_null(keg.locate(first - 1).slab);
  cr_assert_not_null(keg.locate(first + 62 * 1024).slab);
  cr_assert_null(keg.locate(first + 63 * 1024).slab);
}
