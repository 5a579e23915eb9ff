// Chooses the format to write. Whether an old file has it is for that format's reader to say.
#include "sim/input/save/trace_writer.h"

#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/input/trace/formats.h"

namespace zonesim {
namespace {

class TextSource final : public ByteSource {
 public:
  explicit TextSource(std::string_view text) : rest_(text) {}

  size_t read(std::span<uint8_t> into) override {
    const size_t count = rest_.copy(reinterpret_cast<char*>(into.data()), into.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

// The header alone proves little: any table may have a column called op.
bool is_csv(std::string_view start) try {
  const std::unique_ptr<Pass> pass = read_csv_trace({std::make_unique<TextSource>(start), ""});
  pass->calls()->next();
  return true;
} catch (const InputError&) {
  return false;
}

// So does a kernel's log, which the reader accepts in the hope of events.
bool has_kernel_events(std::string_view start) try {
  ByteWindow window(std::make_unique<TextSource>(start.substr(0, start.rfind('\n') + 1)), "");
  return is_kernel_trace(window) && !read_kernel_trace(std::move(window))->calls()->next().empty();
} catch (const InputError&) {
  return false;
}

bool is_compact(std::string_view start) {
  ByteWindow window(std::make_unique<TextSource>(start), "");
  return is_compact_trace(window);
}

}  // namespace

FileKind kind_of_trace(TraceFormat format) {
  return format == TraceFormat::csv ? FileKind{"a CSV trace", is_csv}
                                    : FileKind{"a compact trace", is_compact};
}

FileKind kind_of_kernel_trace() { return {"a kernel trace", has_kernel_events}; }

TraceFormat format_for(const std::string& option, const std::string& path) {
  const std::string name = folded(path);
  for (const char* const suffix : {".gz", ".zst", ".xz", ".bz2", ".lz4"}) {
    if (!name.ends_with(suffix)) continue;
    throw OptionError(option, path,
                      "zonesim does not compress; write the file plain and compress it afterwards");
  }
  return name == "-" || name.ends_with(".csv") ? TraceFormat::csv : TraceFormat::compact;
}

std::unique_ptr<TraceWriter> TraceWriter::make(TraceFormat format, OutputFile& file,
                                               std::vector<TraceZone> zones) {
  return format == TraceFormat::csv ? make_csv_writer(file, zones)
                                    : make_compact_writer(file, std::move(zones));
}

}  // namespace zonesim
