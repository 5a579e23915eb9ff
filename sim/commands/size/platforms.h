// Turns recommended limits into the words of DPDK and FreeBSD.
#pragma once

#include <vector>

#include "sim/commands/size/sizing.h"

namespace zonesim {

std::vector<PlatformSetting> platform_settings(const Sizing& sizing);

}  // namespace zonesim
