// What the charts and the page share: escaping, styles and a drawing surface.
#pragma once

#include <string>
#include <string_view>

#include "sim/render/document.h"

namespace zonesim {

inline constexpr double kWideChart = 760;  // pixels
inline constexpr double kNarrowChart = 360;
inline constexpr size_t kColours = 8;  // the classes c0 to c7

extern const std::string_view kChartStyle;

// Fit for the content or a quoted attribute of HTML and XML.
std::string escape_markup(std::string_view text);

// An estimate, since the viewer picks the font.
double text_width(std::string_view text);
// Cut in the middle if wider than `width`: long names tend to differ at their ends.
std::string shortened(std::string_view text, double width);

// A chart is laid out from the top down, and `bottom` is how far it has got.
struct Canvas {
  Canvas(double pixels, std::string_view heading);

  // `style` is a list of classes from kChartStyle.
  void text(double x, double y, std::string_view style, std::string_view content);
  void line(double x1, double y1, double x2, double y2, std::string_view style);
  // Wrapped, below all that is drawn.
  void paragraph(double x, std::string_view style, std::string_view content);

  // An <svg> element that relies on the page for kChartStyle.
  std::string element(std::string_view style) const;

  double width;
  double bottom = 0;
  std::string title;
  std::string body;
};

Canvas draw(const LineChart& chart, double width);
Canvas draw(const BarChart& chart, double width);
Canvas draw(const RatioChart& chart, double width);

}  // namespace zonesim
