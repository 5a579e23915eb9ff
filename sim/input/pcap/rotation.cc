// Moves from file to file, and keeps each one's warnings.
#include "sim/input/pcap/rotation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "sim/base/error.h"
#include "sim/input/io/decompress.h"

namespace zonesim {
namespace {

// Null for an empty file, as tcpdump leaves one that it has only just started.
std::unique_ptr<FrameReader> read_later_file(ByteWindow window) {
  if (!window.fill(1)) return nullptr;
  if (std::unique_ptr<FrameReader> reader = read_frames_if_capture(window)) return reader;
  refuse_foreign_capture(window);
  refuse_joining(window.name());
}

class Rotation final : public FrameSource {
 public:
  Rotation(std::unique_ptr<FrameReader> first, std::vector<std::string> paths,
           std::shared_ptr<LaterFiles> files)
      : reader_(std::move(first)), paths_(std::move(paths)), files_(std::move(files)) {}

  std::span<const CapturedFrame> next() override {
    for (;;) {
      if (reader_ != nullptr) {
        const std::span<const CapturedFrame> frames = reader_->next();
        if (!frames.empty()) {
          if (std::exchange(at_start_, false)) check_order(frames.front().timestamp_ns);
          return frames;
        }
        add_report(finished_);
        reader_.reset();
      }
      if (opened_ == paths_.size()) return {};
      open(paths_[opened_++]);
    }
  }

  bool has_several_interfaces() const override {
    return reader_ != nullptr && reader_->has_several_interfaces();
  }

  void report(InputSummary& summary) const override {
    summary.format = finished_.format;
    summary.warnings = finished_.warnings;
    summary.traffic.lost = finished_.traffic.lost;
    summary.files = paths_.size() + 1;
    if (reader_ != nullptr) add_report(summary);
  }

 private:
  void open(const std::string& path) {
    const std::shared_ptr<const File> file = files_->open(path);
    reader_ = read_later_file(content_of(file));
    if (reader_ == nullptr) finished_.warnings.push_back(file->name() + " is empty");
    at_start_ = true;
  }

  void check_order(int64_t start_ns) {
    if (start_ns == kNoTimestamp) return;
    if (start_ns < std::exchange(previous_start_ns_, start_ns)) {
      finished_.warnings.push_back(
          reader_->name() +
          " starts earlier than the file before it; files are read in the order given");
    }
  }

  void add_report(InputSummary& summary) const {
    InputSummary part;
    reader_->report(part);
    summary.traffic.lost += part.traffic.lost;
    const bool same = summary.format.empty() || summary.format == part.format;
    summary.format = same ? part.format : "pcap and pcapng";
    for (const std::string& warning : part.warnings) {
      summary.warnings.push_back(fmt::format("in {}, {}", reader_->name(), warning));
    }
  }

  std::unique_ptr<FrameReader> reader_;
  std::vector<std::string> paths_;
  std::shared_ptr<LaterFiles> files_;
  size_t opened_ = 0;
  bool at_start_ = true;
  int64_t previous_start_ns_ = kNoTimestamp;
  InputSummary finished_;
};

}  // namespace

std::shared_ptr<const File> LaterFiles::open(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (const auto found = spooled_.find(path); found != spooled_.end()) return found->second;
  std::unique_ptr<File> file = File::open(path);
  if (!file->is_pipe() || !spool_pipes_) return file;
  return spooled_[path] = copy_pipe(*file, read_later_file);
}

void refuse_joining(const std::string& name) {
  throw InputError(name + ": expected pcap or pcapng, as only captures can be read as one INPUT");
}

std::unique_ptr<FrameSource> join_captures(std::unique_ptr<FrameReader> first,
                                           std::vector<std::string> paths,
                                           std::shared_ptr<LaterFiles> files) {
  for (const std::string& path : paths) {
    if (path == "-" || access(path.c_str(), R_OK) == 0) continue;
    throw InputError(fmt::format("{}: cannot open: {}", path, std::strerror(errno)));
  }
  return std::make_unique<Rotation>(std::move(first), std::move(paths), std::move(files));
}

}  // namespace zonesim
