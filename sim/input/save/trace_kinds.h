// Recognises the trace that a new one may replace: one in the same format.
#pragma once

#include "sim/base/output_file.h"
#include "sim/input/save/trace_writer.h"

namespace zonesim {

FileKind kind_of_trace(TraceFormat format);
FileKind kind_of_kernel_trace();

}  // namespace zonesim
