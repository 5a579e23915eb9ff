// The sequences, and the protocol by which a thread gets a CPU's front to itself.
#include "tests/percpu/count_aborts.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <uzone/percpu/cpu_fronts.h>
#include <uzone/percpu/cpus.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "tests/percpu/storm.h"

namespace {

using namespace uzone::internal;
using namespace uzone::test;

constexpr size_t kRoom = 48;

void* item(size_t number) { return reinterpret_cast<void*>(number + 2); }

template <class Sequence>
bool until_not_aborted(Sequence sequence) {
  for (;;) {
    const uint64_t aborts = uzone_test_aborts;
    if (sequence()) return true;
    if (uzone_test_aborts == aborts) return false;
  }
}

bool rseq_pop(void* const& door, void*& out) {
  return until_not_aborted([&] { return uzone_internal_rseq_pop_slot(&door, &out); });
}
bool rseq_push(void* const& door, void* one) {
  return until_not_aborted([&] { return uzone_internal_rseq_push_slot(&door, one); });
}
bool rseq_pop_bulk(void* const& door, std::span<void*> out) {
  return until_not_aborted(
      [&] { return uzone_internal_rseq_pop_bulk(&door, out.data(), out.size()); });
}
bool rseq_push_bulk(void* const& door, std::span<void* const> items) {
  return until_not_aborted(
      [&] { return uzone_internal_rseq_push_bulk(&door, items.data(), items.size()); });
}

// Fronts with an open slot and an empty bucket each.
struct Rig {
  Rig() : buckets(fronts.all().size() * kRoom) {
    for (CpuFront& cpu : fronts.all()) {
      void** bottom = &buckets[fronts.number_of(cpu) * kRoom];
      cpu.front.stack = {bottom, bottom, bottom + kRoom};
      cpu.front.slot.open();
      cpu.front.write_to(cpu.hits);
    }
    fronts.connect(door);
  }

  // Moves every item to `out`, as a drain from another CPU does.
  void drain(std::vector<void*>& out) {
    fronts.stop();
    for (CpuFront& cpu : fronts.all()) {
      const CpuFronts::Lease lease = fronts.seize(cpu);
      for (void* popped = nullptr; lease && cpu.front.pop(popped);) out.push_back(popped);
      if (lease) continue;
      recall(cpu.hits);
      cr_assert(fence_all_cpus());
      const Recalled taken = take_recalled(cpu.hits);
      out.insert(out.end(), taken.from_stack.begin(), taken.from_stack.end());
      if (taken.from_slot != nullptr) out.push_back(taken.from_slot);
    }
    fronts.restart();
  }

  CpuFronts fronts;
  std::vector<void*> buckets;
  void* door = nullptr;
};

bool every_sequence_misses(void* const& array) {
  uzone_internal_loan loan;
  void* one = item(0);
  return !rseq_pop(array, one) && !rseq_push(array, one) && !rseq_pop_bulk(array, {&one, 1}) &&
         !rseq_push_bulk(array, {&one, 1}) && !uzone_internal_rseq_pop(&array, &one) &&
         !uzone_internal_rseq_push(&array, one) && !uzone_internal_borrow_cpu(&loan, &array);
}

void need_rseq() {
  if (!rseq_expected()) cr_skip_test("no rseq");
  pin_here();
}

// Moves up to `count` items between `hand` and the CPU's front, by any of the ways that there are.
void juggle(Rig& rig, std::vector<void*>& hand, size_t way, size_t count) {
  std::array<void*, kRoom> out;
  const std::span<void*> given = std::span(hand).last(std::min(count, hand.size()));
  if (way == 0) {
    if (rseq_pop(rig.door, out[0])) hand.push_back(out[0]);
  } else if (way == 1) {
    if (!hand.empty() && rseq_push(rig.door, hand.back())) hand.pop_back();
  } else if (way == 2) {
    if (rseq_pop_bulk(rig.door, {out.data(), count})) {
      hand.insert(hand.end(), out.begin(), out.begin() + count);
    }
  } else if (way == 3) {
    if (rseq_push_bulk(rig.door, given)) hand.resize(hand.size() - given.size());
  } else if (way == 4) {
    if (uzone_internal_rseq_pop(&rig.door, out.data())) hand.push_back(out[0]);
  } else if (way == 5) {
    if (!hand.empty() && uzone_internal_rseq_push(&rig.door, hand.back())) hand.pop_back();
  } else if (way == 6) {
    uzone_internal_loan loan;
    if (!uzone_internal_borrow_cpu(&loan, &rig.door) && !rig.fronts.lend(loan)) return;
    while (!hand.empty() && uzone_internal_loan_push(&loan, hand.back())) hand.pop_back();
    while (count-- != 0 && uzone_internal_loan_pop(&loan, out.data())) hand.push_back(out[0]);
    uzone_internal_repay(&loan);
  } else if (const CpuFronts::Lease cpu = rig.fronts.check_out()) {
    if (cpu->front.stack.push_bulk(given)) hand.resize(hand.size() - given.size());
    while (count-- != 0 && cpu->front.pop(out[0])) hand.push_back(out[0]);
  }
}

}  // namespace

Test(cpus, the_expected_path_is_in_use) {
  cr_assert_eq(rseq_usable(), rseq_expected());
  cr_assert_eq(CpuFronts().uses_rseq(), rseq_expected());
  cr_assert_lt(current_cpu(), cpu_number_limit());
}

Test(sequences, agree_with_an_owned_front) {
  need_rseq();
  Rig rig;
  Rig twin;
  Front& owned = twin.fronts.all()[0].front;
  std::minstd_rand random(1);
  size_t next = 0;
  for (int step = 0; step < 20'000; ++step) {
    std::vector<void*> ours(random() % (kRoom + 2));
    for (void*& one : ours) one = item(next++);
    std::vector<void*> theirs = ours;
    bool hit = false;
    bool expected = false;
    const bool take = random() % 2 == 0;
    if (ours.empty() || random() % 2 == 0) {
      hit = take ? rseq_pop_bulk(rig.door, ours) : rseq_push_bulk(rig.door, ours);
      expected = take ? owned.stack.pop_bulk(theirs) : owned.stack.push_bulk(theirs);
    } else if (random() % 2 == 0) {
      hit = until_not_aborted([&] {
        return take ? uzone_internal_rseq_pop(&rig.door, ours.data())
                    : uzone_internal_rseq_push(&rig.door, ours[0]);
      });
      expected = take ? owned.stack.pop(theirs[0]) : owned.stack.push(theirs[0]);
    } else {
      hit = take ? rseq_pop(rig.door, ours[0]) : rseq_push(rig.door, ours[0]);
      expected = take ? owned.pop(theirs[0]) : owned.push(theirs[0]);
    }
    if (hit != expected || ours != theirs) cr_assert_fail("step %d", step);
  }
  cr_assert_eq(rig.fronts.check_out()->front.size(), owned.size());
}

// The copy faults, so the signal is sure to land inside the sequence.
Test(sequences, miss_after_a_signal_and_change_nothing) {
  need_rseq();
  static Rig rig;
  static void* page = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  static void* stolen = nullptr;
  cr_assert(rseq_push_bulk(rig.door, std::array{item(0), item(1), item(2)}));
  std::signal(SIGSEGV, [](int) {
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
    rseq_pop(rig.door, stolen);
  });
  const uint64_t before = uzone_test_aborts;
  const std::span out(static_cast<void**>(page), 2);
  cr_assert_not(uzone_internal_rseq_pop_bulk(&rig.door, out.data(), out.size()));
  cr_assert_gt(uzone_test_aborts.load(), before);
  cr_assert(rseq_pop_bulk(rig.door, out));
  cr_assert(stolen == item(2) && out[0] == item(0) && out[1] == item(1));
}

Test(cpu_fronts, a_lease_or_a_stop_keeps_everyone_else_off) {
  pin_here();
  Rig rig;
  cr_assert(every_sequence_misses(CpuFronts::shut_door()));
  {
    const CpuFronts::Lease cpu = rig.fronts.check_out();
    cr_assert_eq(rig.fronts.number_of(*cpu), current_cpu());
    cr_assert(cpu->front.push(item(0)) && cpu->front.push(item(1)));
    cr_assert(every_sequence_misses(rig.door) && rig.fronts.check_out() == nullptr);
  }
  rig.fronts.stop();
  cr_assert(every_sequence_misses(rig.door) && rig.fronts.check_out() == nullptr);
  rig.fronts.restart();
  cr_assert_eq(rig.fronts.sample_size(kRoom), 2);
  cr_assert_eq(rseq_push(rig.door, item(2)), rseq_expected());
  cr_assert(rig.fronts.check_out() != nullptr);
}

Test(cpu_fronts, a_stop_waits_for_the_lease) {
  Rig rig;
  CpuFronts::Lease cpu = rig.fronts.check_out();
  std::vector<void*> drained;
  std::thread drainer([&] { rig.drain(drained); });
  while (std::atomic_ref(rig.door) != CpuFronts::shut_door()) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  cpu->front.push(item(7));
  cpu.reset();
  drainer.join();
  cr_assert(drained == std::vector{item(7)});
}

// Its borrower returns it after the restart, with the taken items still in place.
Test(cpu_fronts, a_recalled_loan_gives_no_item_twice) {
  pin_here();
  Rig rig;
  uzone_internal_loan loan;
  cr_assert(rig.fronts.lend(loan));
  cr_assert(uzone_internal_loan_push(&loan, item(7)) && uzone_internal_loan_push(&loan, item(8)));
  cr_assert(every_sequence_misses(rig.door) && rig.fronts.check_out() == nullptr);
  std::vector<void*> drained;
  rig.drain(drained);
  cr_assert(drained == (std::vector{item(8), item(7)}));

  void* out = nullptr;
  cr_assert_not(uzone_internal_loan_pop(&loan, &out) || uzone_internal_loan_push(&loan, item(9)) ||
                uzone_internal_loan_pop_bulk(&loan, &out, 1));
  uzone_internal_repay(&loan);
  cr_assert_not(rseq_pop(rig.door, out) || rseq_pop_bulk(rig.door, {&out, 1}));
  cr_assert_eq(rig.fronts.check_out()->front.size(), 0);
  cr_assert_eq(rseq_push(rig.door, item(9)), rseq_expected());
}

Test(cpu_fronts, no_item_is_lost_or_doubled_in_a_storm) {
  constexpr size_t kEach = 100;
  Rig rig;
  std::vector<std::vector<void*>> hands(storm_threads());
  std::vector<std::minstd_rand> randoms;
  std::vector<void*> all;
  for (std::vector<void*>& hand : hands) {
    randoms.emplace_back(all.size() + 1);
    while (hand.size() < kEach) hand.push_back(all.emplace_back(item(all.size())));
  }
  std::mutex turns;
  const StormCounts counts = storm([&](size_t thread) {
    std::minstd_rand& random = randoms[thread];
    for (int i = 0; i < 1000; ++i) juggle(rig, hands[thread], random() % 8, random() % 24);
    if (random() % 16 != 0) return;
    const std::unique_lock turn(turns, std::try_to_lock);
    if (turn) rig.drain(hands[thread]);
  });
  std::printf("%lu aborts, %lu signals, %lu migrations\n", counts.aborts, counts.signals,
              counts.migrations);
  cr_assert(counts.enough());

  std::vector<void*> found;
  rig.drain(found);
  for (const std::vector<void*>& hand : hands) found.insert(found.end(), hand.begin(), hand.end());
  std::ranges::sort(found);
  cr_assert(found == all);
}
