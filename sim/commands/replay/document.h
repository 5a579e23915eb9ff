// What `replay` prints.
#pragma once

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"

namespace zonesim {

Document replay_document(const CountedRun& run);

}  // namespace zonesim
