// Renders a document as a web page.
#pragma once

#include <string>
#include <vector>

#include "sim/base/output_file.h"
#include "sim/render/document.h"

namespace zonesim {

// What surrounds the document.
struct PageFrame {
  std::string title;
  std::string subtitle;
  std::vector<std::string> warnings = {};
};

// One file that fetches nothing and runs no script. Facts that begin with the verdict move to the
// top.
std::string render_html(const Document& document, const PageFrame& frame);

FileKind kind_of_page();

}  // namespace zonesim
