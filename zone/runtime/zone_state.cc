#include <uzone/zone/runtime/zone_state.h>

#include <uzone/zone/runtime/placement.h>
#include <uzone/zone/runtime/registry.h>
#include <uzone/zone/runtime/validate.h>

#include <algorithm>
#include <new>
#include <utility>

namespace uzone::internal {
namespace {

bool has_locked_hooks(const ZoneOptions& options) {
  return options.init != nullptr || options.fini != nullptr || options.import != nullptr;
}

}  // namespace

ZoneState::ZoneState(const ZoneOptions& options, bool checked, uzone_internal_doors& doors,
                     void*& deferred_door)
    : name_(options.name),
      options_(own_options(options, checked)),
      keg_(options.primary.state_ != nullptr ? options.primary.state_->keg_
                                             : make_keg(options_, checked)),
      hooks_(options_, keg_.get(), checked),
      has_locked_hooks_(has_locked_hooks(options_) || (keg_ != nullptr && keg_->has_user_pages())),
      is_plain_(!has_locked_hooks_ && !works_on_every_call()),
      may_hit_(!hooks_.on_every_call() && !options_.slot_first),
      doors_(doors),
      source_(options_, keg_, hooks_),
      cpus_(&backend_, policy(), machine_topology()),
      backend_({.geometry = policy_.geometry(),
                .depot = policy_.depot,
                .recover = policy_.recover,
                .limit = options_.limit,
                .reserve = options_.reserve,
                .shards = {machine_topology().domain_of_group, homes_ > 1}},
               source_, this),
      deferred_(std::in_place, options_, backend_, hooks_, tap_),
      limit_(options_.limit) {
  deferred_door = doors.stack_first = doors.slot_first = doors.any = CpuFronts::shut_door();
  open_doors();
  if (!hooks_.on_every_call()) deferred_->connect(deferred_door);
  const size_t items = std::max(options_.prealloc, options_.reserve);
  if (items != 0 && !prealloc(items)) throw std::bad_alloc();
  registry::add(this);
  follow_recording(false);
}

void ZoneState::open_doors() {
  if (works_on_every_call()) return;
  cpus_.connect(options_.slot_first ? doors_.slot_first : doors_.stack_first);
  cpus_.connect(doors_.any);
}

void ZoneState::follow_recording(bool is_in_use) noexcept {
  const std::lock_guard lock(owned_mutex_);
  if (ZoneTap::is_wanted() == tap_.is_on()) return;
  if (tap_.is_on()) {
    tap_.turn_off();
    return open_doors();
  }
  tap_.turn_on({.item_size = options_.size,
                .limit = backend_.depot().counts().limit,
                .cache_size = policy_.geometry().capacity(),
                .joined_late = is_in_use,
                .name = {}},
               name_);
  for (void** door : {&doors_.stack_first, &doors_.slot_first, &doors_.any})
    cpus_.disconnect(*door);
  recall_owned();
}

ZoneOptions ZoneState::own_options(const ZoneOptions& options, bool checked) {
  const ZoneState* primary = options.primary.state_;
  if (primary != nullptr && checked != (primary->hooks_.checks() != nullptr)) {
    refuse(name_, "its primary is of the other build");
  }
  homes_ = primary != nullptr ? primary->homes_ : homes_of(options);
  ZoneOptions own =
      validated(options, primary != nullptr ? &primary->options_ : nullptr, homes_, policy_);
  own.name = name_;
  own.policy = {};  // the text is the caller's
  return own;
}

ZoneState::~ZoneState() {
  registry::remove(this);
  deferred_.reset();
  if (Checks* checks = hooks_.checks()) {
    if (!owned_.empty()) checks->stop("destroyed before one of its Caches", owned_.front());
    if (bursts_.load() != 0) checks->stop("destroyed before one of its Bursts", this);
    if (!options_.may_leak) checks->require_no_leak();
  }
  cpus_.drain_idle();
  LockedHooks::forget(this);
}

void ZoneState::stop_and_drain() {
  {
    const std::lock_guard lock(owned_mutex_);
    recall_owned();
  }
  cpus_.stop_and_drain();
}

void ZoneState::recall_owned() {
  for (uzone_internal_hits* cache : owned_) std::atomic_ref(cache->gate).store(UZONE_GATE_RECALLED);
}

void ZoneState::do_lend(uzone_internal_loan& loan) noexcept {
  if (works_on_every_call() || is_recorded() || !cpus_.lend(loan))
    uzone_internal_hold_nothing(&loan);
}

bool ZoneState::alloc_from_depot(std::span<void*> out, const AllocOptions& call) {
  if (call.use_reserve && backend_.alloc_uncached(out, true, cpus_.shard())) return true;
  if (call.wait > std::chrono::nanoseconds::zero()) {
    sleeps_.fetch_add(1, std::memory_order_relaxed);
    // Run the postponed on_limit hooks before sleeping: one of them may be what frees items.
    void (*const before_sleep)() = has_locked_hooks_ ? LockedHooks::pause : nullptr;
    if (backend_.alloc_waiting(out, call.wait, call.use_reserve, before_sleep, cpus_.shard()))
      return true;
  }
  fail(out.size());
  if (options_.on_limit != nullptr && at_limit(out.size()))
    LockedHooks::call_unlocked(this, options_.on_limit, options_.context);
  return false;
}

bool ZoneState::fail(size_t items) {
  failures_.fetch_add(items, std::memory_order_relaxed);
  return false;
}

bool ZoneState::at_limit(size_t items) const {
  const DepotCounts counts = backend_.depot().counts();
  return counts.limit != 0 && (!backend_.depot().import_failed() ||
                               counts.outstanding + items + options_.reserve > counts.limit);
}

void* ZoneState::try_alloc() {
  if (!hooks_.signal_safe()) return nullptr;
  const CpuFronts::Lease cpu = cpus_.check_out();
  void* item = nullptr;
  if (!cpu || !cpu->front.pop(item)) return nullptr;
  if (hooks_.on_every_call()) hooks_.hand_out({&item, 1}, {});
  if (is_recorded()) tap_.record_in_handler(trace::kAlloc);
  return item;
}

bool ZoneState::try_free(void* item) {
  if (!hooks_.signal_safe()) return false;
  const CpuFronts::Lease cpu = cpus_.check_out();
  if (!cpu || !may_keep(cpus_, {&item, 1}) || !cpu->front.push(item)) return false;
  if (hooks_.on_every_call()) hooks_.take_back({&item, 1}, nullptr);
  if (is_recorded()) tap_.record_in_handler(trace::kFree);
  return true;
}

bool ZoneState::prealloc(size_t items) {
  const LockedHooks stretch(has_locked_hooks_);
  return preallocate(backend_.depot(), keg_.get(), items);
}

bool ZoneState::adopt(std::span<void* const> items) {
  if (!options_.adopts) return false;
  {
    const std::lock_guard lock(limit_mutex_);
    if (!source_.adopted().add(items, limit_ != 0 ? limit_ : SIZE_MAX)) return false;
    apply_limit();
  }
  // What does not get into the depot now is imported when it is needed.
  prealloc(source_.adopted().total());
  return true;
}

// A zone that adopts gets a depot limit no higher than the number of items adopted. When they run
// out, the depot then refuses at once, without asking the source.
void ZoneState::apply_limit() {
  const size_t adopted = source_.adopted().total();
  backend_.depot().set_limit(adopted != 0 && (limit_ == 0 || adopted < limit_) ? adopted : limit_);
}

void ZoneState::set_limit(size_t limit) {
  {
    const std::lock_guard lock(limit_mutex_);
    limit_ = limit;
    apply_limit();
  }
  const auto over = [&] {
    return limit != 0 && backend_.depot().counts().outstanding + options_.reserve > limit;
  };
  if (over()) backend_.drain_caches();
  // Stop the caches, so that an item freed into one cannot be reused above the new limit.
  if (over()) backend_.recover_and_alloc({}, true);
}

void ZoneState::reclaim(Reclaim how) {
  const LockedHooks stretch(has_locked_hooks_);
  if (how == Reclaim::drain_cpus) backend_.drain_caches();
  // These zones never give items back: free items must keep their contents.
  if (options_.never_free || options_.adopts) return;
  Depot& depot = backend_.depot();
  depot.shrink(how == Reclaim::trim ? depot.age_working_set() : 0);
  if (keg_ == nullptr) return;
  keg_->trim();
  if (how != Reclaim::trim) keg_->purge();
}

size_t ZoneState::sample_stranded(size_t outstanding) const {
  size_t stranded = cpus_.sample_size();
  if (has_had_owned_.load(std::memory_order_relaxed)) {
    const std::lock_guard lock(owned_mutex_);
    for (const uzone_internal_hits* cache : owned_)
      stranded += sample_size(*cache, backend_.geometry().capacity());
  }
  // The caches were read at different moments, so the sum can be too high.
  return std::min(stranded, outstanding);
}

size_t ZoneState::free_count() const {
  const size_t imported = backend_.depot().imported();
  const size_t in_depot = std::min(backend_.depot().guess_size(), imported);
  return in_depot + sample_stranded(imported - in_depot);
}

ZoneStats ZoneState::stats() const {
  const DepotCounts depot = backend_.depot().counts();
  const size_t stranded = sample_stranded(depot.outstanding);
  const size_t deferred = std::min(deferred_->sample_size(), depot.outstanding - stranded);
  const KegCounts keg = keg_ != nullptr ? keg_->counts() : KegCounts{};
  const Checks* checks = hooks_.checks();
  std::vector<DomainStats> domains = domain_stats(backend_.depot(), keg_.get());
  uint64_t cross_frees = 0;
  for (const DomainStats& domain : domains) cross_frees += domain.cross_frees;
  return {.name = name_,
          .size = options_.size,
          .limit = depot.limit,
          .used = depot.outstanding - stranded - deferred,
          .free = depot.in_depot + stranded,
          .requests = checks != nullptr ? std::optional(checks->requests()) : std::nullopt,
          .failures = failures_.load(std::memory_order_relaxed),
          .sleeps = sleeps_.load(std::memory_order_relaxed),
          .peak = checks != nullptr ? checks->peak_live() : depot.peak_outstanding,
          .stranded = stranded,
          .deferred = deferred,
          .trips = depot.trips,
          .recoveries = backend_.recoveries(),
          .slab_bytes = keg.bytes,
          .slab_free = keg.free,
          .cross_frees = cross_frees,
          .domains = std::move(domains)};
}

void ZoneState::attach(uzone_internal_hits& cache) {
  const std::lock_guard lock(owned_mutex_);
  owned_.push_back(&cache);
  has_had_owned_.store(true, std::memory_order_relaxed);
}

void ZoneState::move(uzone_internal_hits& from, uzone_internal_hits& to) {
  const std::lock_guard lock(owned_mutex_);
  to = std::exchange(from, kNoHits);
  std::ranges::replace(owned_, &from, &to);
}

void ZoneState::detach(uzone_internal_hits& cache) {
  const std::lock_guard lock(owned_mutex_);
  std::erase(owned_, &cache);
}

}  // namespace uzone::internal
