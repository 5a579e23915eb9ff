// An allocator that never fails, and puts each zone's calls on a tape.
#pragma once

#include <algorithm>
#include <deque>
#include <span>

#include "sim/engine/limits/tape.h"

namespace zonesim {

class TapeAllocator {
 public:
  explicit TapeAllocator(std::deque<Tape>& tapes) : tapes_(tapes) {}

  void* alloc(uint32_t cpu, uint32_t zone) {
    tapes_[zone].add(CallRun::Op::allocs, cpu, 1);
    return this;
  }
  void free(uint32_t cpu, uint32_t zone, void* /*item*/) {
    tapes_[zone].add(CallRun::Op::frees, cpu, 1);
  }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    tapes_[zone].add(CallRun::Op::alloc_bulk, cpu, out.size());
    std::fill(out.begin(), out.end(), this);
    return true;
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    tapes_[zone].add(CallRun::Op::free_bulk, cpu, items.size());
  }
  bool alloc_uncached(uint32_t cpu, uint32_t zone, std::span<void*> out) {
    tapes_[zone].add(CallRun::Op::alloc_uncached, cpu, out.size());
    std::fill(out.begin(), out.end(), this);
    return true;
  }
  void free_uncached(uint32_t cpu, uint32_t zone, std::span<void* const> items) {
    tapes_[zone].add(CallRun::Op::free_uncached, cpu, items.size());
  }
  void* adopt(uint32_t cpu, uint32_t zone) {
    tapes_[zone].add(CallRun::Op::adopt, cpu, 1);
    return this;
  }
  void rings_filled() {}
  void warmed_up() {}

 private:
  std::deque<Tape>& tapes_;
};

}  // namespace zonesim
