// The rows of a JSON result, whether it was saved or has just been made.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/render/json.h"

namespace zonesim {

// One policy of a result; in a sweep, one policy in one cell. The pointers are into the result.
struct ResultRow {
  std::string policy;
  std::string resolved_policy;  // empty in a sweep
  const Json* total;
  const Json* zones;  // null if the result has only totals
};

bool takes_baseline(std::string_view command);

// Checks all that is read from it later. Throws InputError.
Json read_baseline(const std::string& path, std::string_view command);

std::vector<ResultRow> result_rows(const Json& result);

// What lies at a path such as "/peak/total". Null, or empty, if there is no such thing.
const Json& value_at(const Json& json, const char* path);
std::optional<double> number_at(const Json& json, const char* path);

}  // namespace zonesim
