// The file of a recording: its blocks, its size cap, and what could not be written to it.
#pragma once

#include <uzone/zone/record/destination.h>
#include <uzone/zone/record/encoder.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace uzone::internal::trace {

class TraceFile {
 public:
  static constexpr uint64_t kLeastCap = 4096;
  static constexpr size_t kKindsOfLoss = static_cast<size_t>(Loss::write_error) + 1;

  TraceFile(Destination& destination, uint64_t cap) : destination_(destination), cap_(cap) {}
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;

  [[gnu::always_inline]] void add(const Call& call) {
    if (encoder_.size() >= block_end_ && !make_room()) [[unlikely]] {
      return lose(*refusal_, 1);
    }
    encoder_.add(call);
    ++calls_in_block_;
  }
  void add(const Zone& zone) {
    if (make_room()) encoder_.add(zone);
  }
  void lose(Loss why, uint64_t calls) { unnoted_[static_cast<size_t>(why)] += calls; }

  // Writes what it has.
  void flush();
  // Returns how many calls were lost in all.
  uint64_t finish();

 private:
  // False once the file takes no more calls.
  bool make_room();
  void note_losses();
  void write_block();
  bool write(std::string_view bytes);

  Destination& destination_;
  const uint64_t cap_;
  Encoder encoder_;
  size_t block_end_ = 0;  // below this block size, add() need not call make_room()
  uint64_t written_ = 0;
  uint64_t calls_in_block_ = 0;
  std::optional<Loss> refusal_;
  std::array<uint64_t, kKindsOfLoss> unnoted_ = {};
  uint64_t noted_ = 0;
  bool has_noted_cap_ = false;
};

}  // namespace uzone::internal::trace
