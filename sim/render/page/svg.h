// Charts as SVG.
#pragma once

#include <string>

#include "sim/base/output_file.h"
#include "sim/render/document.h"

namespace zonesim {

// A whole .svg file, which follows the viewer's light or dark theme. Points that are not finite
// are left out.
std::string render_svg(const LineChart& chart);
std::string render_svg(const BarChart& chart);

inline FileKind kind_of_chart() {
  return {"an SVG chart", [](std::string_view start) { return start.starts_with("<svg"); }};
}

}  // namespace zonesim
