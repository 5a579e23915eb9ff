#include "sim/base/output_file.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sim/base/error.h"
#include "sim/base/outputs.h"

namespace zonesim {
namespace {

namespace fs = std::filesystem;

// Each test is a process, and starts in a folder that holds only "old".
void enter_folder() {
  std::string pattern = std::string(std::getenv("TEST_TMPDIR")) + "/XXXXXX";
  cr_assert_not_null(mkdtemp(pattern.data()));
  fs::current_path(pattern);
  std::ofstream("old") << "before";
}

std::string contents(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

bool folder_is_untouched() {
  return std::distance(fs::directory_iterator("."), {}) == 1 && contents("old") == "before";
}

FileKind kind_of_old() {
  return {"old", [](std::string_view start) { return start == "before"; }};
}

void write_whole(const char* path, const std::string& bytes) {
  OutputFile file(path, kind_of_old());
  file.write(bytes);
  file.commit();
}

TestSuite(output_file, .init = enter_folder);

Test(output_file, appears_at_the_commit_with_the_old_mode) {
  fs::permissions("old", fs::perms::owner_read | fs::perms::owner_write);
  OutputFile file("old", kind_of_old());
  std::string expected;
  for (const size_t size : {1, 70'000, 3, 65'000, 65'000, 0, 9}) {
    const std::string piece(size, static_cast<char>('a' + size % 26));
    file.write(piece);
    expected += piece;
  }
  cr_expect(contents("old") == "before");
  file.commit();
  cr_expect(contents("old") == expected);
  cr_expect(fs::status("old").permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

Test(output_file, a_failed_write_leaves_the_old_file) {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit = {};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = 1 << 20;
  cr_assert_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
  cr_expect_throw(write_whole("old", std::string(2 << 20, 'x')), InputError);
  cr_expect(folder_is_untouched());
}

Test(output_file, a_fatal_signal_leaves_nothing) {
  const pid_t child = fork();
  if (child == 0) {
    std::signal(SIGTERM, SIG_DFL);
    OutputFile file("old", kind_of_old());
    file.write(std::string(100'000, 'x'));
    std::raise(SIGTERM);
    _exit(0);
  }
  int status = 0;
  cr_assert_eq(waitpid(child, &status, 0), child);
  cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
  cr_expect(folder_is_untouched());
}

Test(output_file, refuses_at_once_what_cannot_be_written) {
  for (const char* path : {"missing/new", ".", "old/new", "new/"}) {
    cr_expect_throw(OutputFile{path}, InputError, "%s", path);
  }
  cr_expect(folder_is_untouched());
}

Test(output_file, refuses_the_input_under_any_name) {
  fs::create_symlink("old", "soft");
  fs::create_hard_link("old", "hard");
  Outputs outputs({"pppoe", "old"}, /*prints_data=*/false);
  for (const char* path : {"old", "./old", "soft", "hard"}) {
    cr_expect_throw(outputs.open("output", path, kind_of_old()), UsageError, "%s", path);
  }
}

Test(output_file, writes_through_links_even_dangling_ones) {
  fs::create_directory("in");
  fs::create_symlink("../old", "in/link");
  fs::create_symlink("new", "in/dangling");
  write_whole("in/link", "a");
  write_whole("in/dangling", "b");
  cr_expect(fs::is_symlink("in/link") && contents("old") == "a");
  cr_expect(fs::is_symlink("in/dangling") && contents("in/new") == "b");
}

Test(output_file, writes_into_a_fifo) {
  cr_assert_eq(mkfifo("fifo", S_IRWXU), 0);
  const int reader = open("fifo", O_RDONLY | O_NONBLOCK);
  write_whole("fifo", "abc");
  std::array<char, 8> bytes = {};
  cr_expect_eq(read(reader, bytes.data(), bytes.size()), 3);
  cr_expect(fs::is_fifo("fifo"));
}

}  // namespace
}  // namespace zonesim
