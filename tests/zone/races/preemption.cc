#include "tests/zone/races/preemption.h"

#include <pthread.h>
#include <sys/types.h>

namespace uzone::test {
namespace {

thread_local Preemption* armed = nullptr;
thread_local int mutexes_held = 0;

int count_if_locked(int error) {
  if (error == 0) ++mutexes_held;
  return error;
}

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
int real_lock(pthread_mutex_t* mutex) asm("__real_pthread_mutex_lock");
int real_trylock(pthread_mutex_t* mutex) asm("__real_pthread_mutex_trylock");
int real_unlock(pthread_mutex_t* mutex) asm("__real_pthread_mutex_unlock");
int wrapped_lock(pthread_mutex_t* mutex) asm("__wrap_pthread_mutex_lock");
int wrapped_trylock(pthread_mutex_t* mutex) asm("__wrap_pthread_mutex_trylock");
int wrapped_unlock(pthread_mutex_t* mutex) asm("__wrap_pthread_mutex_unlock");

int wrapped_trylock(pthread_mutex_t* mutex) {
  Preemption::reach(Preemption::Point::before_lock);
  return count_if_locked(real_trylock(mutex));
}

int wrapped_lock(pthread_mutex_t* mutex) {
  if (wrapped_trylock(mutex) == 0) return 0;
  Preemption::reach(Preemption::Point::before_blocking);
  return count_if_locked(real_lock(mutex));
}

int wrapped_unlock(pthread_mutex_t* mutex) {
  const int error = real_unlock(mutex);
  if (--mutexes_held == 0) Preemption::reach(Preemption::Point::after_last_unlock);
  return error;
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
