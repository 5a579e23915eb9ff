// Chooses the format.
#include "sim/input/save/trace_writer.h"

#include <utility>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace zonesim {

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
