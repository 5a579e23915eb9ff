// The recorder runs inside the program and cannot tell zonesim that a write failed. So zonesim
// looks at what it left, and tries the disk itself.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <uzone/zone/record/encoder.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/file_identity.h"
#include "sim/commands/record/recording.h"
#include "sim/input/input.h"
#include "sim/input/io/decompress.h"
#include "sim/input/save/trace_writer.h"
#include "sim/input/trace/compact_blocks.h"

namespace zonesim::record {
namespace {

namespace fs = std::filesystem;

struct Recording {
  fs::path file;
  InputSummary summary;
};

// Why the largest file in the folder could not grow by another block. Empty if it could.
std::string why_no_room(const fs::path& folder) {
  uintmax_t largest = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    largest = std::max(largest, entry.file_size());
  const fs::path probe = folder / "probe";
  const int file = open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
  if (file < 0) return std::strerror(errno);
  const int error = posix_fallocate(file, static_cast<off_t>(largest),
                                    uzone::internal::trace::Encoder::kBlockBytes);
  unlink(probe.c_str());
  close(file);
  return error == ENOSPC || error == EDQUOT || error == EFBIG ? std::strerror(error) : "";
}

bool has_empty_file(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder),
                             [](const fs::directory_entry& one) { return one.file_size() == 0; });
}

bool ends_inside_a_block(const fs::path& file) {
  CompactBlocks blocks(content_of(File::open(file)));
  while (blocks.next()) continue;
  return blocks.bytes_left() != 0;
}

// Whoever sent SIGINT or SIGTERM meant it, and so did timeout(1). A shell adds 128 to a signal.
bool ended_as_meant(const Exit& exit) {
  constexpr int kTimedOut = 124;
  const int status = exit.status.value_or(128 + exit.signal.value_or(0));
  return exit.was_stopped || status == 0 || status == kTimedOut || status == 128 + SIGINT ||
         status == 128 + SIGTERM;
}

struct Written {
  std::vector<Recording> recordings;  // those that have calls, largest first
  bool is_cut_short = false;          // any file is
  // Any file ends inside a block. Only a signal or a failed write does that.
  bool is_torn = false;
};

Written read_recordings(const std::vector<fs::path>& files, Source source) {
  Written written;
  for (const fs::path& file : files) {
    InputSummary summary = drain(*Input(file, Passes::one).open({}));
    if (summary.trace.is_cut_short && source != Source::kernel) {
      written.is_cut_short = true;
      written.is_torn |= ends_inside_a_block(file);
    }
    if (summary.trace.calls != 0) written.recordings.push_back({file, std::move(summary)});
  }
  return written;
}

// The user did not ask for this name, so it replaces nothing: process ids come round again.
std::string name_beside(const std::string& output, const fs::path& file) {
  const std::string stem = output + "." + file.filename().string();
  std::string name = stem;
  std::error_code ignored;
  for (int number = 1; fs::exists(fs::symlink_status(name, ignored)); ++number)
    name = fmt::format("{}.{}", stem, number);
  return name;
}

InputSummary renamed(InputSummary summary, const std::string& name) {
  for (std::string& warning : summary.warnings) {
    if (warning.starts_with(summary.name)) warning.replace(0, summary.name.size(), name);
  }
  summary.name = name;
  return summary;
}

}  // namespace

Staging::Staging(const std::string& output) {
  const fs::path beside = fs::canonical(directory_of(follow_links(output)) + ".");
  std::error_code error;
  for (unsigned number = getpid();; ++number) {
    folder_ = beside / fmt::format("zonesim-recording-{}", number);
    if (fs::create_directory(folder_, error)) return;
    if (error)
      throw InputError(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (!is_held_) fs::remove_all(folder_, ignored);
}

FileKind kind_of_recording(Source source) {
  return source == Source::kernel ? kind_of_kernel_trace() : kind_of_trace(TraceFormat::compact);
}

std::optional<Kept> keep_recordings(const Recorded& recorded, Source source, Staging& staging,
                                    OutputFile& output, Outputs& outputs) {
  const std::string& path = output.path();
  staging.hold();
  const std::string no_room = why_no_room(staging.folder());
  const Written written = read_recordings(recorded.files, source);
  // perf's text has no mark at its end.
  const bool filled_disk = !no_room.empty() && (written.is_cut_short || source == Source::kernel ||
                                                has_empty_file(staging.folder()));
  std::error_code missing;
  const bool has_old = fs::file_size(path, missing) != 0 && !missing;

  // A fragment beside the old file would only keep the disk full.
  if (written.recordings.empty() || (filled_disk && has_old)) {
    staging.release();
    if (!filled_disk) return std::nullopt;
    throw InputError(fmt::format(
        "cannot write to {}: {}. It is left as it was; make room, or give a --max-size that fits",
        path, no_room));
  }
  const std::string damage = filled_disk                                ? no_room
                             : written.is_torn && !recorded.exit.signal ? "a write failed"
                                                                        : recorded.damage;
  Kept kept;
  if (!damage.empty()) kept.failures.push_back("the recording is cut short: " + damage);
  const bool spares_old = has_old && (!damage.empty() || !ended_as_meant(recorded.exit));

  for (const Recording& recording : written.recordings) try {
      OutputFile& file = kept.files.empty() && !spares_old
                             ? output
                             : outputs.open("output", name_beside(path, recording.file),
                                            kind_of_recording(source));
      file.commit_from(recording.file);
      kept.files.push_back(file.path());
    } catch (const std::runtime_error& error) {
      throw InputError(
          fmt::format("{}; the recording is {}", error.what(), recording.file.string()));
    }
  staging.release();
  if (spares_old) {
    kept.failures.push_back(
        fmt::format("the run failed, so {} is left as it was, and the new recording is {}", path,
                    kept.files.front()));
  }
  kept.trace = renamed(written.recordings.front().summary, kept.files.front());
  return kept;
}

}  // namespace zonesim::record
