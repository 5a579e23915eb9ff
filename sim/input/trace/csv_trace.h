// A pass over an allocation trace in CSV.
#pragma once

#include <memory>

#include "sim/input/io/byte_window.h"
#include "sim/input/stream/pass.h"

namespace zonesim {

// Any text is tried as CSV, so a header's error must also suit a file that was never meant as one.
inline constexpr const char* kExpectedFormats =
    "a pcap or pcapng capture, a compact trace, a CSV allocation trace whose header has an 'op' "
    "column, or kmem events as perf script or ftrace prints them";

// Reads the header at once.
std::unique_ptr<Pass> read_csv_trace(ByteWindow window);

}  // namespace zonesim
