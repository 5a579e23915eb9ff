#include "sim/base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace zonesim {

void run_jobs(size_t count, size_t threads, const std::function<void(size_t job)>& job) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t number = next++; number < count; number = next++) {
      try {
        job(number);
      } catch (...) {
        errors[number] = std::current_exception();
        next = count;
      }
    }
  };

  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min(threads, count)) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer do the same work
  }
  work();
  helpers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace zonesim
