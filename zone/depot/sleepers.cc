#include <uzone/zone/depot/sleepers.h>

#include <uzone/percpu/futex.h>

#include <utility>

namespace uzone::internal {

Sleeper::Sleeper(Sleepers& all, size_t wanted, bool use_reserve)
    : wanted(wanted), use_reserve(use_reserve), all_(all), claims_(wanted == 1) {
  const std::lock_guard lock(all_.mutex_);
  older_ = all_.newest_;
  (older_ != nullptr ? older_->newer_ : all_.oldest_) = this;
  all_.newest_ = this;
  all_.count_.fetch_add(1);
}

Sleeper::~Sleeper() {
  const std::lock_guard lock(all_.mutex_);
  all_.remove(*this);
  // A bulk that has become the oldest must decide about its claim.
  if (older_ == nullptr && newer_ != nullptr && newer_->wanted > 1) all_.wake_one(*newer_);
}

bool Sleeper::rearm() {
  const std::lock_guard lock(all_.mutex_);
  all_.drop_promise(*this);
  return older_ == nullptr;
}

void Sleeper::sleep(std::chrono::nanoseconds timeout) { futex_wait(woken_, 0, timeout); }

Sleeper* Sleepers::claimant() const {
  UZONE_ASSERT(mutex_.is_held());
  return oldest_ != nullptr && oldest_->claims_.load(std::memory_order_relaxed) ? oldest_ : nullptr;
}

void Sleepers::wake_for(const FreeItems& free) {
  const auto free_for = [&](const Sleeper& one) {
    return free.count(!one.polling_.load(std::memory_order_relaxed), one.use_reserve);
  };
  Sleeper* const first = claimant();
  if (first != nullptr && free_for(*first) >= first->wanted) wake_one(*first);
  const size_t most = free.count(true, true);
  for (Sleeper* one = oldest_; one != nullptr && promised_ < most; one = one->newer_) {
    const bool is_held_up =
        first != nullptr && first->woken_.load() == 0 && (first->use_reserve || !one->use_reserve);
    if (free_for(*one) >= promised_ + one->wanted + (is_held_up ? first->wanted : 0))
      wake_one(*one);
  }
}

void Sleepers::wake_all() {
  const std::lock_guard lock(mutex_);
  for (Sleeper* one = oldest_; one != nullptr; one = one->newer_) wake_one(*one);
}

void Sleepers::wake_one(Sleeper& sleeper) {
  UZONE_ASSERT(mutex_.is_held());
  if (sleeper.woken_.exchange(1) != 0) return;
  promised_ += sleeper.wanted;
  futex_wake_one(sleeper.woken_);
}

void Sleepers::drop_promise(Sleeper& sleeper) {
  if (sleeper.woken_.exchange(0) != 0) promised_ -= sleeper.wanted;
}

void Sleepers::remove(Sleeper& sleeper) {
  drop_promise(sleeper);
  (sleeper.older_ != nullptr ? sleeper.older_->newer_ : oldest_) = sleeper.newer_;
  (sleeper.newer_ != nullptr ? sleeper.newer_->older_ : newest_) = sleeper.older_;
  count_.fetch_sub(1);
}

// The thread that forks may be a sleeper itself, in on_limit.
void Sleepers::at_fork(const Fork& fork) {
  fork.leaf(mutex_);
  if (fork.step != Fork::Step::child) return;
  for (Sleeper* one = oldest_; one != nullptr; one = one->newer_) {
    if (!fork.is_own(std::exchange(one->thread_, this_thread_id()))) remove(*one);
  }
}

}  // namespace uzone::internal
