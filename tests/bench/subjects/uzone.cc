#include <uzone/zone/burst.h>
#include <uzone/zone/zone.h>

#include "tests/bench/subject.h"
#include "tests/bench/subjects.h"

namespace bench {
namespace {

template <class Target>
struct InlinePort {
  [[gnu::always_inline]] void* alloc() { return target->alloc(); }
  [[gnu::always_inline]] void free(void* item) { target->free(item); }
  [[gnu::always_inline]] bool alloc_bulk(std::span<void*> out) { return target->alloc_bulk(out); }
  [[gnu::always_inline]] void free_bulk(std::span<void* const> items) { target->free_bulk(items); }

  Target* target;
};

struct BurstPort {
  [[gnu::always_inline]] uzone::Burst open_poll() const { return uzone::Burst(*zone); }

  uzone::Zone* zone;
};

// `options` has a size of 0, and the defaults but for the slot or the limit.
uzone::ZoneOptions sized(uzone::ZoneOptions options, const PoolSpec& spec) {
  options.size = spec.item_size;
  if (spec.limit != 0) options.limit = spec.limit;
  return options;
}

template <class Port>
class ZonePool {
 public:
  explicit ZonePool(const PoolSpec& spec, const uzone::ZoneOptions& options = {})
      : zone_(sized(options, spec)) {}
  Port port(size_t) { return {&zone_}; }

 private:
  uzone::Zone zone_;
};

class CachePool {
 public:
  explicit CachePool(const PoolSpec& spec, const uzone::ZoneOptions& options = {})
      : zone_(sized(options, spec)) {
    while (caches_.size() < spec.threads) caches_.emplace_back(zone_);
  }
  InlinePort<uzone::Cache> port(size_t thread) { return {&caches_[thread]}; }

 private:
  uzone::Zone zone_;
  std::deque<uzone::Cache> caches_;
};

}  // namespace

std::vector<Subject> uzone_subjects() {
  using Zones = ZonePool<InlinePort<uzone::Zone>>;
  using Bursts = ZonePool<BurstPort>;
  const uzone::ZoneOptions slot_first{.slot_first = true};
  const uzone::ZoneOptions no_slot{.policy = "adaptive:slot=none"};
  const uzone::ZoneOptions limited{.limit = size_t{1} << 20};
  return {subject_of<Zones>("Zone", Kind::ours),
          subject_of<CachePool>("Cache", Kind::ours),
          subject_of<Bursts>("Burst", Kind::ours),
          subject_of<Zones>("Zone, slot first", Kind::ours, slot_first),
          subject_of<CachePool>("Cache, no slot", Kind::ours, no_slot),
          subject_of<CachePool>("Cache, limited", Kind::ours, limited),
          subject_of<Bursts>("Burst, no slot", Kind::ours, no_slot)};
}

}  // namespace bench
