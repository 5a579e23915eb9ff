// Closing a recording, and giving its objects cells.
#include "sim/engine/timed/window.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "sim/router/options.h"

namespace zonesim {
namespace {

static_assert(kMaxWindowZones <= 1 << 8);
static_assert(kMaxWindowOperands / 2 + kMaxCpus * kMaxCpus * kCellsPerBlock <= 1 << 22);

template <class Visit>
void for_each_call(const Recording& recording, const Visit& visit) {
  const uint32_t* operands = recording.operands.data();
  for (const Recording::Call& call : recording.calls) {
    visit(call, std::span(operands, call.count));
    operands += call.count;
  }
}

// The objects of one zone and allocating thread whose lives cross an end of the recording.
struct LooseEnds {
  std::vector<uint32_t> unallocated;
  std::vector<uint32_t> unfreed;
};

// Adds calls until there are as many of one kind of loose end as of the other.
void balance(Recording& recording, uint16_t thread, uint8_t zone, uint32_t longest_call,
             LooseEnds& ends) {
  const bool is_free = ends.unfreed.size() > ends.unallocated.size();
  std::vector<uint32_t>& fewer = is_free ? ends.unallocated : ends.unfreed;
  const size_t wanted = std::max(ends.unfreed.size(), ends.unallocated.size());
  while (fewer.size() < wanted) {
    const uint32_t count = std::min<size_t>(wanted - fewer.size(), longest_call);
    recording.calls.push_back({count, thread, zone, is_free, /*is_bulk=*/longest_call > 1});
    for (uint32_t i = 0; i < count; ++i) {
      fewer.push_back(recording.objects.size());
      recording.operands.push_back(recording.objects.size());
      recording.objects.push_back({thread, zone, /*allocated=*/!is_free, /*freed=*/is_free});
    }
  }
}

// Afterwards each operand is allocated once and freed once, though perhaps freed first.
void join_loose_ends(Recording& recording) {
  std::map<std::pair<uint16_t, uint8_t>, LooseEnds> loose;
  for (uint32_t index = 0; index < recording.objects.size(); ++index) {
    const Recording::Object& object = recording.objects[index];
    if (!object.allocated) loose[{object.thread, object.zone}].unallocated.push_back(index);
    if (!object.freed) loose[{object.thread, object.zone}].unfreed.push_back(index);
  }

  std::vector<uint32_t> longest_call(recording.input_zones.size(), 1);
  for (const Recording::Call& call : recording.calls) {
    longest_call[call.zone] = std::max(longest_call[call.zone], call.count);
  }
  for (auto& [key, ends] : loose) {
    balance(recording, key.first, key.second, longest_call[key.second], ends);
  }

  std::vector<uint32_t> joined(recording.objects.size());
  std::iota(joined.begin(), joined.end(), 0);
  for (const auto& [key, ends] : loose) {
    for (size_t i = 0; i < ends.unfreed.size(); ++i) joined[ends.unallocated[i]] = ends.unfreed[i];
  }
  for (uint32_t& operand : recording.operands) operand = joined[operand];
}

// The cells through which one thread's items reach one thread, perhaps itself.
class CellPool {
 public:
  uint32_t fresh(uint32_t& cells) {
    if (next_ % kCellsPerBlock == 0) next_ = std::exchange(cells, cells + kCellsPerBlock);
    return next_++;
  }

  // A thread that frees its own items reuses the most recent cell, which is still in its cache.
  // Between two threads, cells are reused oldest first, as in a ring.
  uint32_t take(uint32_t& cells, bool crosses) {
    if (empty_.size() <= (crosses ? kHandOverSlack : 0)) return fresh(cells);
    const uint32_t cell = crosses ? empty_.front() : empty_.back();
    crosses ? empty_.pop_front() : empty_.pop_back();
    return cell;
  }

  void give_back(uint32_t cell) { empty_.push_back(cell); }

 private:
  std::deque<uint32_t> empty_;
  uint32_t next_ = 0;
};

struct Life {
  uint32_t cell = 0;
  uint16_t freeing_thread = 0;
  bool seen = false;
  bool carried = false;  // freed before it is allocated, so it comes from the lap before
};

std::vector<Life> lives_of(const Recording& recording) {
  std::vector<Life> lives(recording.objects.size());
  for_each_call(recording, [&](const Recording::Call& call, std::span<const uint32_t> objects) {
    for (const uint32_t object : objects) {
      Life& life = lives[object];
      if (call.is_free) life.freeing_thread = call.thread;
      if (!std::exchange(life.seen, true)) life.carried = call.is_free;
    }
  });
  return lives;
}

// Returns how many pairs of threads hand items over.
size_t compile(const Recording& recording, std::vector<Life>& lives, Window& window) {
  std::map<std::pair<uint16_t, uint16_t>, CellPool> pools;
  for_each_call(recording, [&](const Recording::Call& call, std::span<const uint32_t> objects) {
    Program& lap = window.lap[call.thread];
    if (call.is_bulk) {
      lap.push_back({call.is_free ? Step::free_bulk : Step::alloc_bulk, call.zone, call.count});
      window.longest_bulk = std::max(window.longest_bulk, call.count);
    }
    for (const uint32_t object : objects) {
      Life& life = lives[object];
      const uint16_t from = recording.objects[object].thread;
      CellPool& pool = pools[{from, life.freeing_thread}];
      if (life.carried && call.is_free) {
        life.cell = pool.fresh(window.cells);
        window.setup[from].push_back({Step::alloc, call.zone, life.cell});
        window.teardown[call.thread].push_back({Step::free, call.zone, life.cell});
      } else if (!life.carried && call.is_free) {
        pool.give_back(life.cell);
      } else if (!life.carried) {
        life.cell = pool.take(window.cells, /*crosses=*/from != life.freeing_thread);
      }
      lap.push_back({call.is_free ? Step::free : Step::alloc, call.zone, life.cell});
    }
  });
  return std::ranges::count_if(
      pools, [](const auto& pool) { return pool.first.first != pool.first.second; });
}

// Threads drift apart, so each may be at its own peak at once.
std::vector<uint64_t> peak_live(const Recording& recording, const Window& window, uint64_t slack) {
  const size_t zones = recording.input_zones.size();
  std::vector<int64_t> live(recording.threads * zones);
  for (size_t thread = 0; thread < recording.threads; ++thread) {
    for (const Step step : window.setup[thread]) ++live[thread * zones + step.zone];
  }
  std::vector<int64_t> peaks = live;
  std::vector<uint64_t> allocs(zones);
  for_each_call(recording, [&](const Recording::Call& call, std::span<const uint32_t> objects) {
    if (!call.is_free) allocs[call.zone] += call.count;
    for (const uint32_t object : objects) {
      const size_t index = recording.objects[object].thread * zones + call.zone;
      live[index] += call.is_free ? -1 : 1;
      peaks[index] = std::max(peaks[index], live[index]);
    }
  });

  std::vector<uint64_t> result(zones);
  for (size_t index = 0; index < peaks.size(); ++index) result[index % zones] += peaks[index];
  for (size_t zone = 0; zone < zones; ++zone) result[zone] += std::min(slack, allocs[zone]);
  return result;
}

}  // namespace

Window close_window(Recording recording) {
  const size_t recorded_calls = recording.calls.size();
  join_loose_ends(recording);

  Window window;
  window.calls = recording.calls.size();
  window.closing_calls = window.calls - recorded_calls;
  window.setup.resize(recording.threads);
  window.lap.resize(recording.threads);
  window.teardown.resize(recording.threads);
  std::vector<Life> lives = lives_of(recording);
  const size_t crossing_pairs = compile(recording, lives, window);
  window.peak_live = peak_live(recording, window, crossing_pairs * kHandOverSlack);
  return window;
}

}  // namespace zonesim
