// Writes a workload as a pcap capture of real frames, taken on a concentrator's access port.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "sim/input/workload/workload.h"

namespace zonesim {

struct GenerateOptions {
  uint64_t subscribers = 0;  // 0 for the workload's own number
  uint64_t packets = 0;      // the same
  uint64_t seed = 1;
  uint32_t snap_length = 65535;
};

// Hands the file to `write` piece by piece.
void write_capture(const Workload& workload, const GenerateOptions& options,
                   const std::function<void(std::string_view)>& write);

// Whether a file that starts so came from write_capture(), and can therefore be made again.
bool is_generated_capture(std::string_view start);

}  // namespace zonesim
