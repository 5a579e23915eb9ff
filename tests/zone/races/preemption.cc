#include "tests/zone/races/preemption.h"

#include <sys/types.h>
#include <uzone/percpu/mutex.h>

namespace uzone::test {
namespace {

thread_local Preemption* armed = nullptr;
thread_local int mutexes_held = 0;

}  // namespace

Preemption::~Preemption() {
  if (armed == this) armed = nullptr;
}

void Preemption::arm() { armed = this; }

void Preemption::reach(Point point) {
  if (armed == nullptr || armed->point_ != point) return;
  Preemption* preemption = std::exchange(armed, nullptr);
  preemption->happened_ = true;
  preemption->meanwhile_();
}

// The linker's --wrap chooses the symbols.
using internal::Mutex;
void real_lock(Mutex* mutex) asm("__real__ZN5uzone8internal5Mutex4lockEv");
bool real_try_lock(Mutex* mutex) asm("__real__ZN5uzone8internal5Mutex8try_lockEv");
void real_unlock(Mutex* mutex) asm("__real__ZN5uzone8internal5Mutex6unlockEv");
void wrapped_lock(Mutex* mutex) asm("__wrap__ZN5uzone8internal5Mutex4lockEv");
bool wrapped_try_lock(Mutex* mutex) asm("__wrap__ZN5uzone8internal5Mutex8try_lockEv");
void wrapped_unlock(Mutex* mutex) asm("__wrap__ZN5uzone8internal5Mutex6unlockEv");

bool wrapped_try_lock(Mutex* mutex) {
  Preemption::reach(Preemption::Point::before_lock);
  const bool is_taken = real_try_lock(mutex);
  if (is_taken) ++mutexes_held;
  return is_taken;
}

void wrapped_lock(Mutex* mutex) {
  if (wrapped_try_lock(mutex)) return;
  Preemption::reach(Preemption::Point::before_blocking);
  real_lock(mutex);
  ++mutexes_held;
}

void wrapped_unlock(Mutex* mutex) {
  real_unlock(mutex);
  // A fork takes its locks in a way that is not counted.
  if (mutexes_held == 0) return;
  if (--mutexes_held == 0) Preemption::reach(Preemption::Point::after_last_unlock);
}

void* real_mmap(void*, size_t, int, int, int, off_t) asm("__real_mmap");
int real_munmap(void*, size_t) asm("__real_munmap");
int real_madvise(void*, size_t, int) asm("__real_madvise");
void* wrapped_mmap(void*, size_t, int, int, int, off_t) asm("__wrap_mmap");
int wrapped_munmap(void*, size_t) asm("__wrap_munmap");
int wrapped_madvise(void*, size_t, int) asm("__wrap_madvise");

void* wrapped_mmap(void* at, size_t bytes, int access, int flags, int file, off_t offset) {
  Preemption::reach(Preemption::Point::before_mmap);
  return real_mmap(at, bytes, access, flags, file, offset);
}

int wrapped_munmap(void* at, size_t bytes) {
  Preemption::reach(Preemption::Point::before_munmap);
  return real_munmap(at, bytes);
}

int wrapped_madvise(void* at, size_t bytes, int advice) {
  Preemption::reach(Preemption::Point::before_madvise);
  return real_madvise(at, bytes, advice);
}

}  // namespace uzone::test
