// An allocator that never fails, and puts each zone's calls on a tape.
#pragma once

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

#include "sim/engine/limits/tape.h"
#include "sim/scenario/placement.h"

namespace zonesim {

class TapeAllocator {
 public:
  // If the zones have a depot on each of several domains, the tapes name their items.
  TapeAllocator(std::deque<Tape>& tapes, Placement placement)
      : tapes_(tapes), placement_(std::move(placement)) {}

  void* alloc(uint32_t cpu, uint32_t zone) { return take_one(Op::allocs, cpu, zone); }
  void free(uint32_t cpu, uint32_t zone, void* item) { give(Op::frees, cpu, zone, {&item, 1}); }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return take(Op::alloc_bulk, cpu, zone, out);
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    give(Op::free_bulk, cpu, zone, items);
  }
  bool alloc_uncached(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    return take(Op::alloc_uncached, cpu, zone, out);
  }
  void free_uncached(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    give(Op::free_uncached, cpu, zone, items);
  }
  void* adopt(uint32_t cpu, uint32_t zone) { return take_one(Op::adopt, cpu, zone); }
  void rings_filled() {}
  void warmed_up() {}

 private:
  using Op = CallRun::Op;

  void* take_one(Op op, uint32_t cpu, uint32_t zone) {
    void* item = nullptr;
    take(op, cpu, zone, {&item, 1});
    return item;
  }

  bool take(Op op, uint32_t cpu, uint32_t zone, std::span<void*> out) {
    if (placement_.depots() > 1) {
      tapes_[zone].add_named_allocs(op, cpu, placement_.domain_of(cpu), out);
    } else {
      tapes_[zone].add(op, cpu, out.size());
      std::fill(out.begin(), out.end(), this);
    }
    return true;
  }

  void give(Op op, uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    if (placement_.depots() > 1) return tapes_[zone].add_named_frees(op, cpu, items);
    tapes_[zone].add(op, cpu, items.size());
  }

  std::deque<Tape>& tapes_;
  Placement placement_;
};

}  // namespace zonesim
