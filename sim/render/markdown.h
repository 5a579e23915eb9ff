// Renders a document for a bug tracker or a wiki.
#pragma once

#include <string>

#include "sim/render/document.h"

namespace zonesim {

// CommonMark with GitHub's tables. Charts are left out.
std::string render_markdown(const Document& document);

}  // namespace zonesim
