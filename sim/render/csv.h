// Renders rows for programs and spreadsheets.
#pragma once

#include <string>
#include <vector>

#include "sim/render/json.h"

namespace zonesim {

struct Rows {
  std::vector<Json> objects;
  Json blank = Json::object();  // gives the titles if there are no objects
};

// RFC 4180 in UTF-8, titles first: a row for each object, and a column for each key that any of
// them has. A nested key is titled "outer.inner", a list of plain values shares a cell, a list of
// objects is left out, and null is an empty cell. Text that a spreadsheet would run as a formula
// gets a leading apostrophe.
std::string render_csv(const Rows& rows);

}  // namespace zonesim
