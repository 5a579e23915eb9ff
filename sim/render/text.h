// Renders a document for the terminal.
#pragma once

#include <string>

#include "sim/render/document.h"

namespace zonesim {

// Prose is wrapped at 100 columns; a table is as wide as its cells.
std::string render_text(const Document& document);

}  // namespace zonesim
