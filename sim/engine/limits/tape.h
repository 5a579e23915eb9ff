// A *tape* is one zone's calls, kept so that they can be played at many limits. Until something
// fails, neither the policy nor the limit changes what the router or a trace asks for.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/base/file.h"
#include "sim/engine/limits/domain_peaks.h"
#include "sim/engine/stream/calls.h"
#include "sim/input/input.h"

namespace zonesim {

// Like calls by one CPU, one after another. Only single calls and adoptions are joined in runs.
struct CallRun {
  enum class Form : uint8_t {
    calls,
    pairs,   // each of an allocation and its free
    handle,  // no call: `count` is the handle of one of the next run's items
  };

  uint32_t count;  // of items, or of pairs
  uint16_t cpu;    // numbered from 0, in order of first call
  CallOp op;
  Form form = Form::calls;
};

class Tape {
 public:
  // Beyond `most_in_memory` runs it writes to a temporary file.
  explicit Tape(size_t most_in_memory = size_t{1} << 20) : most_in_memory_(most_in_memory) {}

  // The handles are given for every call on a tape, or for none. Throws InputError, as play() does,
  // if that file fails.
  void add(CallOp op, uint32_t cpu, uint32_t count, std::span<const Handle> handles = {});

  // Stops, and returns false, as soon as `player` does. Any number of threads may play at once.
  bool play(const std::function<bool(std::span<const CallRun>)>& player) const;

  uint32_t cpus() const { return cpus_.size(); }
  std::vector<uint32_t> cpu_numbers() const;     // as add() was given them, by CallRun::cpu
  uint64_t objects() const { return objects_; }  // allocated, plus freed
  uint64_t peak_live() const { return peak_live_; }
  // Of each domain's own peak. It is 0 unless the zone has several depots.
  uint64_t sum_of_domain_peaks() const { return domain_peaks_.sum(); }
  DomainPeaks& domain_peaks() { return domain_peaks_; }

 private:
  bool ends_with_its_alloc(CallRun free, std::span<const Handle> handles) const;
  void push(CallRun run);
  void spill();

  size_t most_in_memory_;
  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;       // runs in the file
  std::vector<CallRun> runs_;  // the ones after those
  std::unordered_map<uint32_t, uint16_t> cpus_;
  uint64_t objects_ = 0;
  uint64_t live_ = 0;
  uint64_t peak_live_ = 0;
  DomainPeaks domain_peaks_;
};

struct ZoneTapes {
  std::deque<Tape> tapes;  // by zone
  uint64_t sessions = 0;
  uint32_t longest_chain = 1;  // in buffers
};

// All of an input's calls, the warm-up's too, as they are when nothing fails. The tape of a zone
// with several depots has handles, since there it matters which item is freed.
ZoneTapes record_calls(const Input& input, Scenario scenario);

}  // namespace zonesim
