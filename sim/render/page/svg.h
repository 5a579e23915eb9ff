// Charts as SVG.
#pragma once

#include <string>

#include "sim/render/document.h"

namespace zonesim {

// A whole .svg file, which follows the viewer's light or dark theme. Points that are not finite
// are left out.
std::string render_svg(const LineChart& chart);
std::string render_svg(const BarChart& chart);

}  // namespace zonesim
