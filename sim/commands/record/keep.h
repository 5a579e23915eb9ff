// Gives the recordings their names. One that is damaged, or of a program that failed, never takes
// the place of an earlier one.
#pragma once

#include "sim/base/outputs.h"
#include "sim/commands/record/recorders.h"
#include "sim/commands/record/report.h"
#include "sim/commands/record/staging.h"

namespace zonesim::record {

FileKind kind_of_recording(Source source);

// Fills in the outcome's files and failures, and returns the summary of the first file. Throws
// InputError if there is nothing to keep.
InputSummary keep_recordings(const Catch& caught, Staging& staging, OutputFile& output,
                             Outputs& outputs, Outcome& outcome);

}  // namespace zonesim::record
