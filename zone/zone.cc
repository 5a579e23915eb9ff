// The public classes' out-of-line calls. They are compiled once for each build.
#include <uzone/zone/zone.h>

#include <uzone/zone/cache/no_cancellation.h>
#include <uzone/zone/runtime/cache_state.h>
#include <uzone/zone/runtime/zone_state.h>

namespace uzone {
inline namespace UZONE_BUILD {
namespace {

#ifdef UZONE_CHECKED
constexpr bool kChecked = true;
#else
constexpr bool kChecked = false;
#endif

template <class State>
void free_one(State& state, void* item, void* arg) {
  if (item != nullptr) state.free({&item, 1}, arg);
}

}  // namespace

Zone::Zone(const ZoneOptions& options)
    : state_(new internal::ZoneState(options, kChecked, doors_, deferred_door_)) {
  lender_ = state_;
}

Zone::~Zone() {
  const internal::NoCancellation guard;
  delete state_;
}

void* Zone::alloc_slow() noexcept {
  void* item;
  return state_->alloc_via(state_->cpus(), {&item, 1}, {}) ? item : nullptr;
}
void* Zone::alloc(const AllocOptions& options) noexcept {
  void* item;
  return alloc_bulk({&item, 1}, options) ? item : nullptr;
}
bool Zone::alloc_bulk_slow(std::span<void*> out) noexcept {
  return state_->alloc_via(state_->cpus(), out, {});
}
bool Zone::alloc_bulk(std::span<void*> out, const AllocOptions& options) noexcept {
  return state_->alloc_via(state_->cpus(), out, options);
}
void Zone::free(void* item, void* dtor_arg) noexcept { free_one(*state_, item, dtor_arg); }
void Zone::free_bulk_slow(std::span<void* const> items) noexcept { state_->free(items, nullptr); }

void* Zone::try_alloc() noexcept { return state_->try_alloc(); }
bool Zone::try_free(void* item) noexcept { return item == nullptr || state_->try_free(item); }

bool Zone::free_rcu_slow(void* item) noexcept { return state_->free_rcu(item); }
void Zone::barrier() noexcept { state_->barrier(); }

bool Zone::prealloc(size_t items) noexcept { return state_->prealloc(items); }
bool Zone::adopt(std::span<void* const> items) noexcept { return state_->adopt(items); }
void Zone::set_limit(size_t limit) noexcept { state_->set_limit(limit); }
void Zone::reclaim(Reclaim how) noexcept { state_->reclaim(how); }
ZoneStats Zone::stats() const { return state_->stats(); }
size_t Zone::free_count() const noexcept { return state_->free_count(); }

#ifdef UZONE_CHECKED
void Zone::inject_failures(size_t period, size_t skip) noexcept {
  state_->checks()->inject_failures(period, skip);
}
#endif

Cache::Cache(Zone& zone) : state_(std::make_unique<internal::CacheState>(*zone.state_, hits_)) {
  lender_ = state_.get();
}

Cache::~Cache() = default;

void* Cache::alloc_slow() noexcept { return alloc({}); }
void* Cache::alloc(const AllocOptions& options) noexcept {
  void* item;
  return state_->alloc({&item, 1}, options) ? item : nullptr;
}
bool Cache::alloc_bulk_slow(std::span<void*> out) noexcept { return state_->alloc(out, {}); }
bool Cache::alloc_bulk(std::span<void*> out, const AllocOptions& options) noexcept {
  return state_->alloc(out, options);
}
void Cache::free(void* item, void* dtor_arg) noexcept { free_one(*state_, item, dtor_arg); }
void Cache::free_bulk_slow(std::span<void* const> items) noexcept { state_->free(items, nullptr); }
void Cache::flush() noexcept { state_->flush(); }

}  // namespace UZONE_BUILD
}  // namespace uzone
