// Holds a whole stream for replay: in memory while it is small, else in a mapped temporary file.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/base/file.h"

namespace zonesim {

class Spool {
 public:
  // `name` is the input's, for errors.
  explicit Spool(std::string name) : name_(std::move(name)) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // Reads `stream` to its end; once only. The result lasts as long as the spool.
  template <typename Event, typename Stream>
  std::span<const Event> record(Stream& stream) {
    for (auto batch = stream.next(); !batch.empty(); batch = stream.next()) {
      append(std::as_bytes(batch));
    }
    const std::span<const std::byte> bytes = finish();
    return {reinterpret_cast<const Event*>(bytes.data()), bytes.size() / sizeof(Event)};
  }

 private:
  void append(std::span<const std::byte> bytes);
  void flush();
  std::span<const std::byte> finish();

  std::string name_;
  std::vector<std::byte> memory_;
  std::unique_ptr<File> file_;
  size_t file_size_ = 0;
  void* mapping_ = nullptr;
};

}  // namespace zonesim
