#include <uzone/zone/runtime/checks/checks.h>

#include <uzone/zone/text/printable.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <utility>

namespace uzone::internal {
namespace {

constexpr int kStateBits = 2;
constexpr uint8_t kStateMask = (1 << kStateBits) - 1;
constexpr unsigned char kGuardByte = 0xa5;
constexpr unsigned char kFreeByte = 0xde;

// Each step is a bijection, so a change within one word always changes the sum.
uint64_t checksum(const void* item, size_t size) {
  uint64_t sum = 1;
  for (size_t at = 0; at < size; at += sizeof sum) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(item) + at, std::min(sizeof word, size - at));
    sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15, 29);
  }
  return sum;
}

}  // namespace

Checks::Checks(const ZoneOptions& options, Keg* keg)
    : options_(options),
      keg_(keg),
      zone_tag_(keg != nullptr ? keg->take_tag_number() << kStateBits : 0) {}

Checks::~Checks() {
  if (keg_ != nullptr) keg_->return_tag_number(zone_tag_ >> kStateBits);
}

void Checks::stop(std::string_view fault, const void* address) const {
  std::fprintf(stderr, "uzone: zone \"%s\": %.*s: %p\n", printable(options_.name).c_str(),
               static_cast<int>(fault.size()), fault.data(), address);
  std::abort();
}

uint8_t Checks::retag(void* item, uint8_t tag) {
  if (keg_ == nullptr) {
    const std::lock_guard lock(mutex_);
    const auto found = tags_without_keg_.find(item);
    if (found == tags_without_keg_.end()) stop("free of a foreign pointer", item);
    return std::exchange(found->second, tag);
  }
  const Keg::Place place = keg_->locate(item);
  if (place.slab == nullptr) stop("free of a foreign pointer", item);
  if (place.offset != 0) {
    stop("free of an interior pointer, " + std::to_string(place.offset) + " bytes into its item",
         item);
  }
  return std::atomic_ref(place.slab->tags()[place.index]).exchange(tag);
}

bool Checks::entered(void* item) {
  if (keg_ != nullptr) {
    retag(item, tag_of(State::cached));
    end_free(item);
    return true;
  }
  try {
    const std::lock_guard lock(mutex_);
    if (!tags_without_keg_.emplace(item, tag_of(State::cached)).second) {
      stop("import gave an item that the zone already has", item);
    }
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Checks::left(void* item) {
  if (keg_ != nullptr) {
    require_untouched(item);
    retag(item, 0);
  } else {
    const std::lock_guard lock(mutex_);
    tags_without_keg_.erase(item);
  }
}

void Checks::allocated(void* item) {
  if (retag(item, tag_of(State::live)) != tag_of(State::cached)) {
    stop("a cache is corrupt: it holds an item that is not free", item);
  }
  live_.fetch_add(1, std::memory_order_relaxed);
  if (keg_ == nullptr) return;
  require_untouched(item);
  std::memset(guard_of(item), kGuardByte, kGuardBytes);
}

void Checks::deferred(void* item) { leave_state(item, State::live, State::deferred); }

void Checks::begin_free(void* item, State from) { leave_state(item, from, State::cached); }

void Checks::leave_state(void* item, State from, State to) {
  const uint8_t was = retag(item, tag_of(to));
  if (was != tag_of(from)) {
    const bool live = (was & kStateMask) == static_cast<uint8_t>(State::live);
    stop(live ? "free of a foreign pointer, from another zone on the same keg" : "double free",
         item);
  }
  require_guard(item);
  if (from == State::live) live_.fetch_sub(1, std::memory_order_relaxed);
}

void Checks::end_free(void* item) {
  if (keg_ == nullptr) return;
  // Overwrite a free item, unless it must keep what init set up, or stale readers of a never_free
  // zone may still look at it.
  if (options_.init == nullptr && options_.fini == nullptr && !options_.never_free) {
    std::memset(item, kFreeByte, options_.size);
  }
  const uint64_t sum = checksum(item, options_.size);
  std::memcpy(guard_of(item), &sum, sizeof sum);
}

void Checks::require_untouched(void* item) const {
  // In a never_free zone a stale reader may rightly write to a free item, to lock it or to try to
  // take a reference.
  if (options_.never_free) return;
  const uint64_t sum = checksum(item, options_.size);
  if (std::memcmp(guard_of(item), &sum, sizeof sum) != 0) stop("write after free", item);
}

void Checks::require_guard(void* item) const {
  if (keg_ == nullptr) return;
  for (size_t i = 0; i < kGuardBytes; ++i) {
    if (guard_of(item)[i] == kGuardByte) continue;
    stop("overrun, at byte " + std::to_string(options_.size + i) + " of an item of " +
             std::to_string(options_.size),
         item);
  }
}

void Checks::count_requests(size_t items) {
  requests_.fetch_add(items, std::memory_order_relaxed);
  const size_t live = live_.load(std::memory_order_relaxed);
  size_t peak = peak_live();
  while (live > peak && !peak_live_.compare_exchange_weak(peak, live)) {
  }
}

void Checks::inject_failures(size_t period, size_t skip) {
  calls_past_skip_.store(-static_cast<int64_t>(std::min<size_t>(skip, INT64_MAX)));
  failure_period_.store(period);
}

bool Checks::next_call_fails() {
  const size_t period = failure_period_.load();
  if (period == 0) return false;
  const int64_t call = calls_past_skip_.fetch_add(1);
  return call >= 0 && call % period == 0;
}

void Checks::at_fork(const Fork& fork) {
  fork.leaf(mutex_);
  if (fork.step == Fork::Step::child) inherited_ = live_.load();
}

void Checks::require_no_leak() {
  const size_t live = live_.load();
  if (live <= inherited_) return;
  const void* leaked = nullptr;
  const auto visit = [&](void* item, uint8_t tag) {
    if (leaked == nullptr && tag == tag_of(State::live)) leaked = item;
  };
  if (keg_ != nullptr) keg_->for_each_taken(visit);
  for (const auto& [item, tag] : tags_without_keg_) visit(item, tag);
  stop("leak at destruction: " + std::to_string(live) + " still live, among them", leaked);
}

}  // namespace uzone::internal
