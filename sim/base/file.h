// Files and pipes to read, and the temporary files that hold what memory cannot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace zonesim {

class File {
 public:
  // "-" is standard input.
  static std::unique_ptr<File> open(const std::string& path);
  // A file in $TMPDIR that has no path, so that it is gone however the process ends.
  static std::unique_ptr<File> temporary(const std::string& name);

  File(int descriptor, std::string name);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  int descriptor() const { return descriptor_; }
  bool is_pipe() const { return start_ < 0; }

  // A pipe ignores `offset`.
  size_t read(uint64_t offset, std::span<uint8_t> into) const;
  void append(std::span<const std::byte> bytes);

 private:
  int descriptor_;
  int64_t start_ = -1;  // not 0 if the shell hands us a file that is partly read
  std::string name_;
};

}  // namespace zonesim
