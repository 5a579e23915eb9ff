// The figures as tables and charts.
#pragma once

#include <vector>

#include "sim/commands/study/aligned_heap/figures.h"
#include "sim/commands/study/result/result.h"

namespace zonesim::aligned_heap {

std::vector<DataTable> tables(const Figures& figures);
std::vector<Block> charts(const Figures& figures);

}  // namespace zonesim::aligned_heap
