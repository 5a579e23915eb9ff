// What this process has of the machine: its cores and its memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace zonesim {

// The CPUs in the calling thread's affinity mask, ascending. There may be gaps. Empty if the mask
// cannot be read.
std::vector<int> available_cores();
// At least 1.
size_t core_count();
// Moves the calling thread. On failure it sets errno.
bool pin_to(int core);

// The process's own pages that are in memory, without those of files such as its code. It is 0
// where there is no /proc.
uint64_t resident_bytes();

}  // namespace zonesim
