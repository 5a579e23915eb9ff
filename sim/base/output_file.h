// A file that appears whole or not at all, and only in place of one of its own kind.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace zonesim {

// What an output holds. An existing file is told by its content, never by its name.
struct FileKind {
  const char* name = "empty";  // follows "is not": "a web page"
  // Given the first MiB of a file that is not empty. If null, nothing matches.
  std::function<bool(std::string_view start)> matches = nullptr;
};

// Bytes go to a temporary file beside the target, and commit() renames it. Without a commit, as
// after an exception or a fatal signal, the temporary is removed and an existing file is untouched.
//
// A symbolic link stays, and its target is replaced. What cannot be replaced is written directly:
// "-" or any other name for standard output, a FIFO, a terminal.
//
// Commands get theirs from Outputs, which knows the run's other files.
class OutputFile {
 public:
  // Construct it before the long work. Throws InputError if `path` cannot be written, and
  // UsageError if it holds something of another kind.
  explicit OutputFile(std::string path, FileKind kind = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  int descriptor() const { return fd_; }
  bool is_standard_output() const { return is_standard_output_; }
  // Whether it has been written to, and not yet committed.
  bool is_pending() const { return is_pending_; }

  // Small writes are buffered. A failure does not stop the work, which may have other results:
  // later bytes are dropped, and check() and commit() throw it as an InputError. Only standard
  // output throws at once, with ClosedPipe.
  void write(std::string_view bytes);
  void check() const;
  void commit();
  // Commits a file that another program wrote on the same file system, in place of any bytes. After
  // a failure that file is still there.
  void commit_from(const std::string& finished);

 private:
  void open_temporary();
  void open_directly();
  std::string why_not_replaceable() const;
  void write_through(std::string_view bytes);
  void replace_target_with(const std::string& finished);
  void discard();
  void note_failure(const std::string& cause);
  [[noreturn]] void fail();

  std::string path_;  // as the user gave it
  FileKind kind_;
  std::string target_;     // with its links followed; empty if written directly
  std::string temporary_;  // empty if there is none
  std::string buffer_;
  std::string failure_;
  int fd_ = -1;
  bool is_standard_output_ = false;
  bool is_pending_ = false;
};

}  // namespace zonesim
