// A recording through the life of a process: exec, restarts, daemons, forks, and threads that end.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <uzone/zone/record/recorder.h>

#include <latch>
#include <thread>

#include "tests/zone/record/recording.h"
#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

// With this variable set, the test program makes that many pairs of calls, and nothing else.
constexpr const char* kPairsVariable = "UZONE_TEST_PAIRS";

[[gnu::constructor]] void be_a_recorded_program() {
  const char* const pairs = std::getenv(kPairsVariable);
  if (pairs == nullptr) return;
  // If it was started without standard descriptors, number 2 is now a pipe of its own.
  int ends[2];
  if (open("/dev/null", O_RDONLY) < 0 || pipe2(ends, O_NONBLOCK) != 0) _exit(2);
  make_pairs(std::atoi(pairs));
  stop_recording();
  char byte = 0;
  _exit(read(ends[0], &byte, 1) < 0 ? 0 : 3);
}

[[noreturn]] void exec_to_make_pairs(const std::string& file, const char* pairs) {
  setenv("UZONE_RECORD", file.c_str(), 1);
  setenv(kPairsVariable, pairs, 1);
  execl("/proc/self/exe", "recorded", nullptr);
  _exit(2);
}

bool is_mapped(void* page) { return msync(page, 1, MS_ASYNC) == 0; }

TestSuite(record_process, .timeout = 120);

Test(record_process, that_execs_keeps_its_calls) {
  for (const std::string name : {"trace", "trace.%p"}) {
    const Scratch scratch;
    const Ending ending = in_child([&] {
      const std::string file = name == "trace" ? scratch / name : with_pid(scratch / "trace");
      std::ofstream(scratch / "name") << file;
      start_recording(scratch / name);
      make_pairs(500);
      await(file, 1000);
      exec_to_make_pairs(scratch / name, "3");
    });
    cr_assert_eq(ending.status, 0, "%s", ending.errors.c_str());
    const std::string file = contents_of(scratch / "name");
    cr_assert_eq(decode(file + ".1").calls.size(), 1000);
    cr_assert_eq(decode(file).calls.size(), 6);
  }
}

Test(record_process, that_is_started_again_keeps_every_earlier_run) {
  const Scratch scratch;
  std::ofstream(scratch / "trace.2") << "not ours";
  for (const char* const pairs : {"1", "2", "3"})
    cr_assert_eq(in_child([&] { exec_to_make_pairs(scratch / "trace", pairs); }).status, 0);
  cr_assert_eq(decode(scratch / "trace.1").calls.size(), 2);
  cr_assert_eq(contents_of(scratch / "trace.2"), "not ours");
  cr_assert_eq(decode(scratch / "trace.3").calls.size(), 4);
  cr_assert_eq(decode(scratch / "trace").calls.size(), 6);
}

Test(record_process, that_starts_with_no_standard_error_gets_no_message) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    closefrom(0);
    setenv("UZONE_RECORD_MAX", "4K", 1);
    exec_to_make_pairs(scratch / "trace", "10000");
  });
  cr_assert_eq(ending.status, 0);
  cr_assert(decode(scratch / "trace").lost.contains(kSizeCap));
}

Test(record_process, that_becomes_a_daemon_loses_no_call) {
  const Scratch scratch;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Ending parent = in_child([&] {
    std::filesystem::current_path(scratch / "");
    start_recording("trace");
    make_pairs(500);
    if (daemon(0, 0) != 0) _exit(2);
    closefrom(0);
    make_pairs(700);
    std::exit(0);
  });
  const pid_t daemon = wait(nullptr);
  cr_assert_eq(parent.status, 0);
  cr_assert_eq(decode(scratch / "trace").calls.size(), 1000);
  const Decoded trace = decode(with_pid(scratch / "trace", daemon));
  cr_assert(trace.has_end && trace.calls.size() == 1400);
}

Test(record_process, whose_last_thread_ends_still_has_its_descriptors_at_exit) {
  const Scratch scratch;
  Ending ending;
  // From a thread, so that pthread_exit unwinds none of the test's frames.
  std::thread([&] {
    ending = in_child([&] {
      std::atexit([] { std::fputs("farewell\n", stderr); });
      start_recording(scratch / "trace");
      pthread_exit(nullptr);
    });
  }).join();
  cr_assert(ending.errors.starts_with("farewell\n"), "%s", ending.errors.c_str());
}

// The threads use the recorder alone, so a child that hangs has met a lock of the recorder's.
Test(record_process, may_fork_while_its_threads_start_stop_and_record) {
  namespace trace = internal::trace;
#if defined(__SANITIZE_ADDRESS__)
  cr_skip_test("ASan's own allocator is not safe across a fork");
#endif
  const auto call_once_in_a_new_zone = [] {
    const uint16_t zone = trace::join({}, "a name too long to be stored in place");
    trace::record(zone, 0, trace::kAlloc, 1, trace::Timing::loose);
    trace::leave(zone);
  };
  const std::jthread switcher([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); trace::stop()) trace::start("/dev/null", 0);
  });
  const std::jthread spawner([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::thread(call_once_in_a_new_zone).join();
  });
  for (int child = 0; child < 60; ++child) {
    const Ending ending = in_child([&] {
      call_once_in_a_new_zone();
      make_pairs(10);
      std::exit(0);
    });
    cr_assert(ending.status == 0 && ending.errors.empty(), "%s", ending.errors.c_str());
  }
}

Test(record_process, unmaps_the_buffer_of_each_thread_that_has_ended) {
  constexpr int kThreads = 20;
  for (const bool ends_first : {true, false}) {
    const Scratch scratch;
    std::array<void*, kThreads> buffers;
    std::latch recorded(kThreads);
    std::latch may_end(1);
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    start_recording(scratch / "trace");
    for (void*& buffer : buffers) {
      threads.emplace_back([&] {
        make_pairs(100);
        buffer = internal::trace::own_queue;
        recorded.count_down();
        may_end.wait();
      });
    }
    recorded.wait();
    cr_assert(std::ranges::all_of(buffers, is_mapped));
    if (!ends_first) stop_recording();
    may_end.count_down();
    threads.clear();
    while (std::ranges::any_of(buffers, is_mapped)) usleep(1000);  // or else the test times out
    stop_recording();
    cr_assert_eq(decode(scratch / "trace").calls.size(), kThreads * 200);
  }
}

}  // namespace
}  // namespace uzone::test
