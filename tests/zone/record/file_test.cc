// What becomes of a recording's file, and of the calls that do not fit in it.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uzone/zone/record.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "tests/zone/record/recording.h"
#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

Test(record_file, is_named_by_the_environment_and_finished_at_exit) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    setenv("UZONE_RECORD", (scratch / "trace").c_str(), 1);
    make_pairs(2);
    std::exit(0);
  });
  // In the child of a fork, LeakSanitizer prints a warning of its own.
  cr_assert(ending.status == 0 && ending.errors.find("uzone") == std::string::npos, "%s",
            ending.errors.c_str());
  const Decoded trace = decode(scratch / "trace");
  cr_assert(trace.words() == "a1 f1 a1 f1" && trace.has_end);
}

Test(record_file, leaves_a_program_running_if_the_environment_is_wrong) {
  const Scratch scratch;
  const auto errors_with = [](const std::string& file, const char* cap) {
    const Ending ending = in_child([&] {
      setenv("UZONE_RECORD", file.c_str(), 1);
      setenv("UZONE_RECORD_MAX", cap, 1);
      make_pairs(1);
    });
    cr_assert_eq(ending.status, 0);
    return ending.errors;
  };
  cr_assert(errors_with(scratch / "no/trace", "1M").ends_with("No such file or directory\n"));
  cr_assert_neq(errors_with(scratch / "trace", "1 TB").find("is '1 TB'"), std::string::npos);
  cr_assert_not(std::filesystem::exists(scratch / "trace"));
}

Test(record_file, refuses_a_bad_path_and_a_second_start) {
  const Scratch scratch;
  cr_assert_throw(start_recording(scratch / "no/trace"), std::system_error);
  start_recording(scratch / "trace");
  cr_assert_throw(start_recording(scratch / "other"), std::invalid_argument);
  stop_recording();
}

Test(record_file, keeps_what_a_killed_program_did, .timeout = 60) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    start_recording(scratch / "trace");
    make_pairs(1000);
    while (std::filesystem::file_size(scratch / "trace") < 4000) usleep(5000);
    raise(SIGKILL);
  });
  cr_assert(WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGKILL);
  const Decoded trace = decode(scratch / "trace");
  cr_assert(!trace.has_end && trace.calls.size() > 1000 && trace.calls[0].op == 'a');
}

Test(record_file, stays_under_its_cap_and_counts_the_rest) {
  const Scratch scratch;
  for (const uint64_t cap : {4096, 200'000}) {
    start_recording(scratch / "trace", cap);
    make_pairs(100'000);
    const uint64_t lost = stop_recording();
    const uint64_t size = std::filesystem::file_size(scratch / "trace");
    cr_assert(size <= cap && size + 1100 > cap);
    const Decoded trace = decode(scratch / "trace");
    cr_assert(trace.has_end && trace.lost.at(kSizeCap) == lost);
    cr_assert_eq(trace.calls.size() + lost, 200'000);
  }
}

Test(record_file, counts_what_a_full_disk_refuses) {
  start_recording("/dev/full");
  make_pairs(1000);
  cr_assert_eq(stop_recording(), 2000);
}

Test(record_file, counts_the_calls_of_zones_beyond_the_last_number) {
  const Scratch scratch;
  start_recording(scratch / "trace");
  for (size_t size = 1; size <= 4100; ++size) {
    Zone zone({.size = size, .limit = 1, .policy = "none"});
    zone.free(zone.alloc());
  }
  cr_assert_eq(stop_recording(), 8);
  const Decoded trace = decode(scratch / "trace");
  cr_assert(trace.zones.size() == 4096 && trace.lost.at(kManyZones) == 8);
}

Test(record_file, leaves_the_file_of_another_recording_alone) {
  const Scratch scratch;
  std::ofstream(scratch / "trace") << "theirs";
  const int theirs = open((scratch / "trace").c_str(), O_RDONLY);
  cr_assert_eq(flock(theirs, LOCK_EX), 0);
  start_recording(scratch / "trace");
  make_pairs(1);
  stop_recording();
  close(theirs);
  cr_assert_eq(std::filesystem::file_size(scratch / "trace"), 6);
  cr_assert_eq(decode(with_pid(scratch / "trace")).words(), "a1 f1");
}

Test(record_file, sets_aside_what_a_link_leads_to_and_keeps_the_link_and_the_mode) {
  namespace fs = std::filesystem;
  const Scratch scratch;
  std::ofstream(scratch / "notes") << "precious";
  fs::permissions(scratch / "notes", fs::perms(0600));
  fs::create_symlink("notes", scratch / "link");
  record_pairs(scratch / "link", 1);
  cr_assert_eq(contents_of(scratch / "notes.1"), "precious");
  cr_assert(fs::is_symlink(scratch / "link") && decode(scratch / "link").words() == "a1 f1");
  cr_assert_eq(fs::status(scratch / "notes").permissions(), fs::perms(0600));
}

Test(record_file, of_a_forked_child_is_its_own, .timeout = 60) {
  const Scratch scratch;
  start_recording(scratch / "trace");
  Zone zone({.size = 64});
  void* const item = zone.alloc();
  await(scratch / "trace", 1);
  const Ending ending = in_child([&] {
    zone.free(item);
    zone.free(zone.alloc());
    stop_recording();
    std::filesystem::rename(with_pid(scratch / "trace"), scratch / "child");
  });
  zone.free(item);
  stop_recording();
  cr_assert_eq(ending.status, 0, "%s", ending.errors.c_str());
  cr_assert_eq(decode(scratch / "trace").words(), "a1 f1");
  const Decoded child = decode(scratch / "child");
  cr_assert(child.words() == "f1 a1 f1" && child.zones[0].joined_late);
}

Test(record_file, is_finished_when_the_programs_last_thread_ends, .timeout = 60) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    start_recording(scratch / "trace");
    make_pairs(1);
    syscall(SYS_exit, 0);  // as pthread_exit does, without unwinding the test's frames
  });
  cr_assert_eq(ending.status, 0, "%s", ending.errors.c_str());
  const Decoded trace = decode(scratch / "trace");
  cr_assert(trace.has_end && trace.words() == "a1 f1");
}

}  // namespace
}  // namespace uzone::test
