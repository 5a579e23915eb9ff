// The recorder and the program's file descriptors leave each other alone.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <thread>

#include "tests/zone/record/recording.h"
#include "tests/zone/runtime/child.h"
#include "tests/zone/runtime/support.h"

namespace uzone::test {
namespace {

constexpr int kLowDescriptors = 32;

// Closes every descriptor, and gives each low number to this file.
void take_every_descriptor(const std::string& file) {
  closefrom(0);
  for (int number = 0; number < kLowDescriptors; ++number) {
    if (open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600) != number) _exit(2);
  }
}

void exit_unless_all_are_open() {
  for (int number = 0; number < kLowDescriptors; ++number) {
    if (fcntl(number, F_GETFD) < 0) _exit(3);
  }
}

// As on an old kernel, or in a container.
void refuse_system_call(uint32_t number) {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter = {std::size(steps), steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    _exit(4);
  }
}

Test(record_descriptors, may_all_be_closed_and_reused_at_any_moment) {
  for (const bool has_close_range : {true, false}) {
    const Scratch scratch;
    const Ending ending = in_child([&] {
      if (!has_close_range) refuse_system_call(SYS_close_range);
      make_pairs(1);  // the first zone reads /sys, and would race with the closer
      std::jthread closer([&](const std::stop_token& stop) {
        do take_every_descriptor(scratch / "own");
        while (!stop.stop_requested());
      });
      start_recording(scratch / "trace");
      make_pairs(40'000);
      closer = {};
      stop_recording();
      exit_unless_all_are_open();
    });
    cr_assert_eq(ending.status, 0);
    cr_assert_eq(contents_of(scratch / "own"), "");
    const Decoded trace = decode(scratch / "trace");
    cr_assert(trace.has_end && trace.calls.size() == 80'000);
  }
}

Test(record_descriptors, are_neither_taken_nor_kept_open) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0) _exit(2);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    start_recording(scratch / "trace");
    if (write(STDIN_FILENO, "x", 1) >= 0 || write(STDOUT_FILENO, "x", 1) >= 0) _exit(3);
    close(ends[1]);
    if (char byte = 0; read(ends[0], &byte, 1) != 0) _exit(4);
  });
  cr_assert_eq(ending.status, 0);
}

Test(record_descriptors, get_no_message_once_number_2_is_a_file_of_the_programs) {
  for (const bool is_taken_first : {true, false}) {
    const Scratch scratch;
    const Ending ending = in_child([&] {
      if (is_taken_first) take_every_descriptor(scratch / "own");
      start_recording(scratch / "trace", 4096);
      if (!is_taken_first) take_every_descriptor(scratch / "own");
      make_pairs(10'000);
      stop_recording();
    });
    cr_assert_eq(ending.status, 0);
    cr_assert_eq(contents_of(scratch / "own"), "");
    cr_assert(decode(scratch / "trace").lost.contains(kSizeCap));
  }
}

Test(record_descriptors, get_a_message_on_standard_error) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    start_recording(scratch / "trace", 4096);
    make_pairs(10'000);
    stop_recording();
  });
  cr_assert(ending.errors.starts_with("uzone: " + scratch / "trace: the recording has reached"));
}

Test(record_descriptors, are_not_shared_even_if_the_kernel_leaves_no_other_way) {
  const Scratch scratch;
  const Ending ending = in_child([&] {
    refuse_system_call(SYS_close_range);
    refuse_system_call(SYS_unshare);
    setenv("UZONE_RECORD", (scratch / "trace").c_str(), 1);
    make_pairs(1);
  });
  cr_assert_eq(ending.status, 0);
  cr_assert_neq(ending.errors.find("without close_range() or unshare()"), std::string::npos);
  cr_assert_not(std::filesystem::exists(scratch / "trace"));
}

}  // namespace
}  // namespace uzone::test
