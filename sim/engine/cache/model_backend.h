// The library's backend, with what only the simulator's caches use: the slot of `slot=global`. That
// is one item for the whole zone behind a spin lock, as proposed for FreeBSD in 2008.
#pragma once

#include <uzone/percpu/backoff.h>
#include <uzone/zone/depot/backend.h>

#include <atomic>
#include <mutex>

namespace zonesim {

class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      lock_slow();
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void lock_slow() {
    uzone::internal::Backoff backoff;
    do {
      while (held_.load(std::memory_order_relaxed)) backoff.wait();
    } while (held_.exchange(true, std::memory_order_acquire));
  }

  std::atomic<bool> held_ = false;
};

class ModelBackend final : private uzone::internal::Drainable, public uzone::internal::Backend {
 public:
  ModelBackend(const uzone::internal::BackendOptions& options, uzone::internal::ItemSource& source,
               uzone::internal::Drainable* caches = nullptr)
      : Backend(options, source, this), caches_(caches) {
    open_global_slot();
  }
  ~ModelBackend() { close_global_slot(); }

  [[gnu::always_inline]] bool pop_global_slot(void*& item) {
    const std::lock_guard lock(global_.lock);
    return global_.slot.pop(item);
  }
  [[gnu::always_inline]] bool push_global_slot(void* item) {
    const std::lock_guard lock(global_.lock);
    return global_.slot.push(item);
  }
  // This takes no lock, so use it only when there is no other thread.
  bool global_slot_full() const { return global_.slot.full(); }

 private:
  void stop_and_drain() override {
    close_global_slot();
    if (caches_ != nullptr) caches_->stop_and_drain();
  }
  void restart() override {
    open_global_slot();
    if (caches_ != nullptr) caches_->restart();
  }

  void open_global_slot() {
    const std::lock_guard lock(global_.lock);
    if (geometry().shape.slot == uzone::internal::SlotKind::global) global_.slot.open();
  }
  void close_global_slot() {
    void* item = nullptr;
    std::unique_lock lock(global_.lock);
    global_.slot.pop(item);
    global_.slot.close();
    lock.unlock();
    if (item != nullptr) depot().put({&item, 1});
  }

  uzone::internal::Drainable* const caches_;
  struct alignas(64) {
    SpinLock lock;
    uzone::internal::Slot slot;
  } global_;
};

}  // namespace zonesim
