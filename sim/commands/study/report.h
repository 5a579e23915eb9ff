// A study's result in each form.
#pragma once

#include <string>
#include <string_view>

#include "sim/commands/study/result/result.h"
#include "sim/render/csv.h"
#include "sim/render/document.h"

namespace zonesim {

struct StudyRun {
  std::string_view name;
  bool quick;
  std::string machine;
  StudyResult result;
};

Document study_document(const StudyRun& run);
Json study_json(const StudyRun& run);
// One row for each figure of each table, since the tables' columns differ.
Rows study_rows(const StudyRun& run);

}  // namespace zonesim
