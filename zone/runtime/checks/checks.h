// The checked build's record of every item. A fault prints the zone and the address, and aborts.
//
//   in the keg -> cached <-> live -> deferred -> cached -> in the keg
//
// An item's state is kept outside it, in its slab's tags. Each item is followed by kGuardBytes,
// which hold a fixed pattern while the item is live, and a checksum of its bytes while it is
// cached.
#pragma once

#include <uzone/slab/keg.h>
#include <uzone/zone/options.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>

namespace uzone::internal {

class Checks {
 public:
  static constexpr size_t kGuardBytes = 16;

  enum class State : uint8_t { absent, cached, live, deferred };

  // `options` and `keg` outlive this. A cache zone has no keg: its items' bytes are not looked at.
  Checks(const ZoneOptions& options, Keg* keg);
  ~Checks();

  // These note an item's change of state. entered() returns false when out of memory.
  bool entered(void* item);
  void left(void* item);
  // A live item goes back to the keg with its zone.
  void abandoned(void* item) { retag(item, 0); }
  void allocated(void* item);
  void deferred(void* item);
  // A free has two halves, with the dtor between them.
  void begin_free(void* item, State from);
  void end_free(void* item);

  // Counts the items of a call that succeeded.
  void count_requests(size_t items);
  uint64_t requests() const { return requests_.load(std::memory_order_relaxed); }
  size_t live() const { return live_.load(); }
  size_t peak_live() const { return peak_live_.load(std::memory_order_relaxed); }

  void inject_failures(size_t period, size_t skip);
  bool next_call_fails();

  void require_no_leak();
  void at_fork(const Fork& fork);
  [[noreturn]] void stop(std::string_view fault, const void* address) const;

 private:
  uint8_t tag_of(State state) const { return zone_tag_ | static_cast<uint8_t>(state); }
  // Changes the item's tag, and returns the old one.
  uint8_t retag(void* item, uint8_t tag);
  void leave_state(void* item, State from, State to);
  void require_untouched(void* item) const;
  void require_guard(void* item) const;
  unsigned char* guard_of(void* item) const {
    return static_cast<unsigned char*>(item) + options_.size;
  }

  const ZoneOptions& options_;
  Keg* const keg_;
  const uint8_t zone_tag_;  // tells apart the zones that share a keg

  Mutex mutex_;
  std::unordered_map<void*, uint8_t> tags_without_keg_;

  std::atomic<size_t> live_ = 0;
  std::atomic<size_t> peak_live_ = 0;
  size_t inherited_ =
      0;  // live at a fork, perhaps in threads that are gone: no leak of the child's
  std::atomic<uint64_t> requests_ = 0;
  std::atomic<size_t> failure_period_ = 0;
  std::atomic<int64_t> calls_past_skip_ = 0;
};

}  // namespace uzone::internal
