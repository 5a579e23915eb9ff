// Jobs on several threads.
#include <criterion/criterion.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "sim/base/thread_pool.h"

using namespace zonesim;

Test(thread_pool, runs_each_job_once) {
  std::vector<int> runs(1000);
  run_jobs(runs.size(), 4, [&](size_t job) { ++runs[job]; });
  cr_assert(runs == std::vector<int>(1000, 1));
}

Test(thread_pool, throws_the_error_of_the_first_job_that_failed) {
  std::string thrown;
  try {
    run_jobs(1000, 4, [](size_t job) {
      if (job >= 7) throw std::runtime_error(std::to_string(job));
    });
  } catch (const std::runtime_error& error) {
    thrown = error.what();
  }
  cr_assert(thrown == "7");
}
