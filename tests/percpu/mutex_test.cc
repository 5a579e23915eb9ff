// tests/zone/process/priority_test.cc has the lending of priority.
#include <criterion/criterion.h>
#include <unistd.h>
#include <uzone/percpu/mutex.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;
using uzone::internal::Mutex;

// As the kernel sees it. A thread that spins or yields is never asleep.
bool is_asleep(pid_t thread) {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), line);
  return line.substr(line.rfind(')')).starts_with(") S");
}

void fail_if_hung() { alarm(30); }

}  // namespace

TestSuite(mutex, .init = fail_if_hung);

Test(mutex, admits_one_thread_at_a_time) {
  constexpr size_t kThreads = 6, kRounds = 5000;
  Mutex mutex;
  size_t count = 0;
  {
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (size_t round = 0; round < kRounds; ++round) {
          const std::lock_guard lock(mutex);
          const size_t seen = count;
          // Long enough for the waiters to go from spinning to sleeping and to lending priority.
          if (round % 1000 == 0) std::this_thread::sleep_for(2ms);
          count = seen + 1;
        }
      });
    }
  }
  cr_assert_eq(count, kThreads * kRounds);
}

Test(mutex, try_lock_fails_only_while_it_is_held) {
  Mutex mutex;
  cr_assert(mutex.try_lock());
  bool was_taken = true;
  std::thread([&] { was_taken = mutex.try_lock(); }).join();
  cr_assert_not(was_taken);
  mutex.unlock();
  cr_assert(mutex.try_lock());
}

Test(mutex, a_waiter_sleeps_until_the_unlock_and_keeps_its_errno) {
  Mutex mutex;
  std::atomic<pid_t> waiter_id = 0;
  std::atomic<bool> has_entered = false;
  int error = 0;
  mutex.lock();
  std::thread waiter([&] {
    waiter_id = gettid();
    errno = EDOM;
    const std::lock_guard lock(mutex);
    error = errno;
    has_entered = true;
  });
  // It is seen asleep again and again, so also once it has begun to lend its priority.
  for (int seen = 0; seen < 20; std::this_thread::sleep_for(1ms)) {
    cr_assert_not(has_entered.load());
    if (waiter_id != 0 && is_asleep(waiter_id)) ++seen;
  }
  mutex.unlock();
  waiter.join();
  cr_assert_eq(error, EDOM);
}
