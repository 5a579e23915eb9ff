#include <uzone/zone/runtime/fork/gate.h>

#include <uzone/percpu/backoff.h>

#include <atomic>

namespace uzone::internal {
namespace {

// A callback increments `inside` and then reads `forks`, and a fork does the reverse. So at least
// one of them sees the other.
constinit std::atomic<int> inside = 0;
constinit std::atomic<int> forks = 0;
thread_local int inside_here = 0;  // this thread's part of `inside`, since a dtor may fork

}  // namespace

ForkGate::ForkGate() {
  ++inside_here;
  ++inside;
  passed_ = forks.load() == 0;
}

ForkGate::~ForkGate() {
  --inside;
  --inside_here;
}

void ForkGate::close(const Fork& fork) {
  ++forks;
  const auto deadline = fork.deadline();
  for (Backoff backoff; inside.load() != inside_here && Mutex::Clock::now() < deadline;)
    backoff.wait();
}

void ForkGate::reopen_in_parent() { --forks; }

void ForkGate::reopen_in_child() {
  inside.store(inside_here);
  forks.store(0);
}

}  // namespace uzone::internal
