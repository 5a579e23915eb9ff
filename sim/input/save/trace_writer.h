// Writes calls in a format that input/trace reads back.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/output_file.h"
#include "sim/input/stream/summary.h"

namespace zonesim {

enum class TraceFormat : uint8_t { compact, csv };

// CSV for "-" and for a name that ends in .csv. Throws OptionError if the name promises
// compression.
TraceFormat format_for(const std::string& option, const std::string& path);

class TraceWriter {
 public:
  // The file outlives the writer, and is its owner's to commit.
  static std::unique_ptr<TraceWriter> make(TraceFormat format, OutputFile& file,
                                           std::vector<TraceZone> zones);
  virtual ~TraceWriter() = default;

  // A zone enters the file with its first call. Times never decrease.
  virtual void add(const TraceCall& call) = 0;
  // Notes what the source had lost, and whether it was cut short. Returns a warning for each thing
  // that the format could not keep.
  virtual std::vector<std::string> finish(const TraceSummary& source) = 0;
};

std::unique_ptr<TraceWriter> make_compact_writer(OutputFile& file, std::vector<TraceZone> zones);
std::unique_ptr<TraceWriter> make_csv_writer(OutputFile& file, const std::vector<TraceZone>& zones);

// These recognise the trace that a new one may replace: one in the same format.
FileKind kind_of_trace(TraceFormat format);
FileKind kind_of_kernel_trace();

}  // namespace zonesim
