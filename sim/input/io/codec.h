// One compressed stream, unpacked by its format's own library.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "sim/input/io/byte_window.h"

namespace zonesim {

class Codec {
 public:
  struct Step {
    size_t produced = 0;
    bool ended = false;           // the stream is whole, and all of it has been delivered
    const char* fault = nullptr;  // why it is corrupt
  };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Consumes some of `packed`, never past the stream's end, and fills some of `into`. It does
  // neither only if the input has run out. Throws std::bad_alloc.
  virtual Step step(ByteWindow& packed, std::span<uint8_t> into) = 0;
};

struct Compression {
  std::string_view magic;
  const char* name;
  std::unique_ptr<Codec> (*start)();
};

std::span<const Compression> compressions();

}  // namespace zonesim
