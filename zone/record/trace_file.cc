#include <uzone/zone/record/trace_file.h>

#include <uzone/zone/record/complaint.h>

#include <exception>
#include <string>
#include <utility>

namespace uzone::internal::trace {
namespace {

// Kept free below the cap: for the last record, and the notes that say what was lost.
constexpr uint64_t kClosingBytes = 1024;

}  // namespace

bool TraceFile::make_room() {
  if (encoder_.is_due()) write_block();
  if (!refusal_ && written_ + encoder_.size() + kClosingBytes >= cap_) {
    refusal_ = Loss::size_cap;
    complain(destination_.name(),
             "the recording has reached its size cap; later calls are only counted");
  }
  block_end_ =
      refusal_ ? 0 : std::min<uint64_t>(Encoder::kBlockBytes, cap_ - kClosingBytes - written_);
  return !refusal_;
}

void TraceFile::note_losses() {
  for (size_t why = 0; why < kKindsOfLoss; ++why) {
    if (unnoted_[why] == 0) continue;
    if (encoder_.is_due()) write_block();
    encoder_.add(static_cast<Loss>(why), unnoted_[why]);
    noted_ += std::exchange(unnoted_[why], 0);
  }
}

// A file that has reached its cap notes the lost calls once, in case the program is killed, and
// again in finish().
void TraceFile::flush() {
  if (make_room() || !std::exchange(has_noted_cap_, true)) note_losses();
  write_block();
}

uint64_t TraceFile::finish() {
  write_block();
  note_losses();
  encoder_.add_end();
  write_block();
  return noted_;
}

void TraceFile::write_block() {
  block_end_ = 0;
  const bool is_open = written_ != 0 || write(Encoder::file_header());
  if (encoder_.empty()) return;
  const std::string_view block = encoder_.take_block();
  if (!is_open || !write(block)) lose(Loss::write_error, calls_in_block_);
  calls_in_block_ = 0;
}

bool TraceFile::write(std::string_view bytes) {
  if (refusal_ == Loss::write_error) return false;
  try {
    destination_.write(bytes);
    written_ += bytes.size();
    return true;
  } catch (const std::exception& error) {
    refusal_ = Loss::write_error;
    complain(destination_.name(), std::string("the recording is cut short: ") + error.what());
    return false;
  }
}

}  // namespace uzone::internal::trace
