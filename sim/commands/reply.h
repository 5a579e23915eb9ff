// A result in each form that can be asked for, as the commands that do not yet return a Result
// make it.
#pragma once

#include "sim/render/csv.h"
#include "sim/render/document.h"
#include "sim/render/json.h"

namespace zonesim {

struct Reply {
  Document document;
  Json json;
  Rows rows;  // for CSV
  std::vector<std::string> warnings = {};
  std::vector<std::string> doubts = {};
  bool interrupted = false;
  std::vector<std::string> failures = {};
  std::optional<Document> brief = {};
};

}  // namespace zonesim
