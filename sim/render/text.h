// Renders a document for the terminal.
#pragma once

#include <string>

#include "sim/render/document.h"

namespace zonesim {

// Prose is wrapped at 100 columns. A wider table is continued below itself, and no cell is cut.
std::string render_text(const Document& document);

// The same in at most 45 lines of 100 columns, where long names lose their middles and long tables
// their last rows. A line to paste is shown whole, or else said to be too wide.
std::string render_screen(Document document);

}  // namespace zonesim
