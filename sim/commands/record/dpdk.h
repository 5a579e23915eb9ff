// Puts the recording mempool driver on a DPDK program's command line.
#pragma once

#include <optional>
#include <string>

#include "sim/commands/record/child.h"

namespace zonesim::record {

// The place of the first word that names a program which starts DPDK. It need not be the first of
// all, as after taskset or timeout.
std::optional<size_t> find_dpdk_program(const Arguments& words);

// The words with the EAL's arguments after the one at `program`. With no `driver`, it is looked for
// near zonesim. Throws UsageError and InputError.
Arguments with_recording_ops(Arguments words, size_t program,
                             const std::optional<std::string>& driver);

}  // namespace zonesim::record
