// A *tape* is one zone's calls, kept so that they can be played at many limits. Until something
// fails, neither the policy nor the limit changes what the router or a trace asks for.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/base/file.h"
#include "sim/engine/limits/domain_peaks.h"
#include "sim/engine/limits/named_values.h"

namespace zonesim {

struct CallRun {
  enum class Op : uint8_t {
    allocs,  // single calls
    frees,
    pairs,  // of an allocation and a free
    alloc_bulk,
    free_bulk,
    alloc_uncached,  // one call, as a bulk is
    free_uncached,
    adopt,  // objects from before the trace, which the next run frees
    item,   // no call: `count` is the name of an item that the next run frees
  };

  uint32_t count;
  uint16_t cpu;  // numbered from 0, in order of first call
  Op op;
};

class Tape {
 public:
  // Beyond `most_in_memory` runs it writes to a temporary file.
  explicit Tape(size_t most_in_memory = size_t{1} << 20) : most_in_memory_(most_in_memory) {}

  // Throws InputError, as play() does, if that file fails.
  void add(CallRun::Op op, uint32_t cpu, uint32_t count);
  // Instead of that, on a tape that names its items. `domain` is the CPU's.
  void add_named_allocs(CallRun::Op op, uint32_t cpu, uint32_t domain, std::span<void*> out);
  void add_named_frees(CallRun::Op op, uint32_t cpu, std::span<void* const> items);

  // Stops, and returns false, as soon as `player` does. Any number of threads may play at once.
  bool play(const std::function<bool(std::span<const CallRun>)>& player) const;

  uint32_t cpus() const { return cpus_.size(); }
  std::vector<uint32_t> cpu_numbers() const;  // as add() was given them, by CallRun::cpu
  uint32_t largest_bulk() const { return largest_bulk_; }
  uint64_t objects() const { return objects_; }  // allocated, plus freed
  uint64_t peak_live() const { return peak_live_; }
  // Of each domain's own peak. It is 0 unless the tape names its items.
  uint64_t sum_of_domain_peaks() const { return domain_peaks_.sum(); }

 private:
  void add(CallRun::Op op, uint32_t cpu, uint32_t count, std::span<void* const> named);
  void append(CallRun run, std::span<void* const> named);
  void push(CallRun run);
  void spill();

  size_t most_in_memory_;
  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;       // runs in the file
  std::vector<CallRun> runs_;  // the ones after those
  std::unordered_map<uint32_t, uint16_t> cpus_;
  uint32_t largest_bulk_ = 0;
  uint64_t objects_ = 0;
  uint64_t live_ = 0;
  uint64_t peak_live_ = 0;
  NamedValues<uint8_t> domain_of_item_;
  uint32_t newest_name_ = 0;
  DomainPeaks domain_peaks_;
};

}  // namespace zonesim
