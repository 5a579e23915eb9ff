#include "tests/zone/races/preemption.h"

#include <pthread.h>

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

}  // namespace uzone::test
