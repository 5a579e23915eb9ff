// Spreads independent jobs over the cores.
#pragma once

#include <cstddef>
#include <functional>

namespace zonesim {

// Calls job(0) to job(count - 1), starting them in that order, on at most `threads` threads. The
// caller's is one of them, and does all the work if no other can start. Once a job throws, no more
// are started, and the exception of the lowest-numbered job that threw is thrown again here.
void run_jobs(size_t count, size_t threads, const std::function<void(size_t job)>& job);

}  // namespace zonesim
