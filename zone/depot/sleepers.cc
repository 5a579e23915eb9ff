#include <uzone/zone/depot/sleepers.h>

#include <uzone/zone/depot/futex.h>

namespace uzone::internal {

Sleepers::Sleeper::Sleeper(Sleepers& all, size_t wanted, bool use_reserve)
    : all_(all), wanted_(wanted), use_reserve_(use_reserve) {
  const std::lock_guard lock(all_.mutex_);
  older_ = all_.newest_;
  (older_ != nullptr ? older_->newer_ : all_.oldest_) = this;
  all_.newest_ = this;
  all_.count_.fetch_add(1);
}

Sleepers::Sleeper::~Sleeper() {
  const std::lock_guard lock(all_.mutex_);
  all_.drop_claim(*this);
  (older_ != nullptr ? older_->newer_ : all_.oldest_) = newer_;
  (newer_ != nullptr ? newer_->older_ : all_.newest_) = older_;
  all_.count_.fetch_sub(1);
}

void Sleepers::Sleeper::rearm() {
  const std::lock_guard lock(all_.mutex_);
  all_.drop_claim(*this);
}

void Sleepers::Sleeper::sleep(std::chrono::nanoseconds timeout) { futex_wait(woken_, 0, timeout); }

void Sleepers::wake_for(const FreeItems& free) {
  const size_t most = free.count(true, true);
  for (Sleeper* one = oldest_; one != nullptr && claimed_ < most; one = one->newer_) {
    const bool source_works = !one->polling_.load(std::memory_order_relaxed);
    if (free.count(source_works, one->use_reserve_) >= claimed_ + one->wanted_) wake_one(*one);
  }
}

void Sleepers::wake_all() {
  const std::lock_guard lock(mutex_);
  for (Sleeper* one = oldest_; one != nullptr; one = one->newer_) wake_one(*one);
}

void Sleepers::wake_one(Sleeper& sleeper) {
  if (sleeper.woken_.exchange(1) != 0) return;
  claimed_ += sleeper.wanted_;
  futex_wake_one(sleeper.woken_);
}

void Sleepers::drop_claim(Sleeper& sleeper) {
  if (sleeper.woken_.exchange(0) != 0) claimed_ -= sleeper.wanted_;
}

}  // namespace uzone::internal
