// A recording that goes to a FIFO. A child that hangs is killed, and so has a status.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "tests/zone/record/recording.h"
#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

struct Fifo {
  Fifo() { cr_assert_eq(mkfifo(name.c_str(), 0600), 0); }
  int open_to_read() const { return open(name.c_str(), O_RDONLY | O_NONBLOCK); }

  const Scratch scratch;
  const std::string name = scratch / "pipe";
};

void expect_ending(const char* message, const std::function<void()>& program) {
  const Ending ending = in_child(program);
  cr_assert_eq(ending.status, 0, "%s", ending.errors.c_str());
  cr_assert_neq(ending.errors.find(message), std::string::npos, "%s", ending.errors.c_str());
}

TestSuite(record_pipe, .timeout = 60);

Test(record_pipe, with_no_reader_lets_the_program_start_run_and_exit) {
  const Fifo fifo;
  expect_ending("cut short: it has no reader", [&] {
    setenv("UZONE_RECORD", fifo.name.c_str(), 1);
    make_pairs(100'000);
    std::exit(0);
  });
}

Test(record_pipe, gives_everything_to_a_reader_that_comes_late) {
  const Fifo fifo;
  start_recording(fifo.name);
  make_pairs(1000);
  std::thread reader([&] { std::ofstream(fifo.scratch / "trace") << contents_of(fifo.name); });
  cr_assert_eq(stop_recording(), 0);
  reader.join();
  const Decoded trace = decode(fifo.scratch / "trace");
  cr_assert(trace.has_end && trace.calls.size() == 2000);
}

Test(record_pipe, whose_reader_stalls_lets_the_program_fork_and_exit) {
  const Fifo fifo;
  expect_ending("cut short: its reader is too slow", [&] {
    fifo.open_to_read();
    start_recording(fifo.name);
    make_pairs(200'000);
    for (int child = 0; child < 40; ++child) in_child([] {});
    std::exit(0);
  });
}

Test(record_pipe, whose_reader_stalls_lets_the_last_thread_end) {
  const Fifo fifo;
  expect_ending("cut short: its reader is too slow", [&] {
    fifo.open_to_read();
    start_recording(fifo.name);
    make_pairs(200'000);
    syscall(SYS_exit, 0);
  });
}

Test(record_pipe, whose_reader_leaves_raises_no_signal) {
  const Fifo fifo;
  expect_ending("cut short: Broken pipe", [&] {
    std::signal(SIGPIPE, SIG_DFL);
    const int reader = fifo.open_to_read();
    start_recording(fifo.name);
    close(reader);
    make_pairs(1000);
    if (stop_recording() != 2000) _exit(2);
  });
}

Test(record_pipe, that_is_full_does_not_hold_up_a_message) {
  const Fifo fifo;
  const Ending ending = in_child([&] {
    fifo.open_to_read();
    dup2(open(fifo.name.c_str(), O_WRONLY), STDERR_FILENO);
    record_pairs("/dev/stderr", 200'000);
  });
  cr_assert_eq(ending.status, 0);
}

Test(record_pipe, takes_no_second_recording_before_the_first_is_read) {
  const Fifo fifo;
  const int reader = fifo.open_to_read();
  record_pairs(fifo.name, 1);
  record_pairs(fifo.name, 2);
  close(reader);
  cr_assert_eq(decode(with_pid(fifo.name)).calls.size(), 4);
}

Test(record_pipe, counts_what_a_stall_costs_and_lets_the_program_go_on) {
  const Fifo fifo;
  std::atomic<bool> may_read = false;
  std::thread reader([&] {
    const std::ifstream pipe(fifo.name);
    may_read.wait(false);
    std::ofstream(fifo.scratch / "trace") << pipe.rdbuf();
  });
  start_recording(fifo.name);
  make_pairs(200'000);
  may_read = true;
  may_read.notify_one();
  const uint64_t lost = stop_recording();
  reader.join();
  const Decoded trace = decode(fifo.scratch / "trace");
  cr_assert(lost != 0 && trace.lost.at(kSlowFile) == lost);
  cr_assert_eq(trace.calls.size() + lost, 400'000);
}

}  // namespace
}  // namespace uzone::test
