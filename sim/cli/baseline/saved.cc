#include "sim/cli/baseline/saved.h"

#include <fmt/core.h>

#include "sim/base/error.h"
#include "sim/cli/scenario_use.h"
#include "sim/scenario/stored.h"

namespace zonesim {
namespace {

[[noreturn]] void refuse(const std::string& place, std::string_view expected) {
  throw InputError(fmt::format("{}: expected {}; the baseline is damaged", place, expected));
}

// A key may be missing, as in a result of an earlier version.
void check_counts(const Json& counts, const std::string& place) {
  if (!counts.is_object()) refuse(place, "an object");
  for (const char* path :
       {"/allocs", "/frees", "/failures", "/trips", "/fill_trips", "/trips_per_1000", "/cold_lines",
        "/peak_live", "/peak/total", "/min_limit", "/recommended_limit"}) {
    const Json& value = value_at(counts, path);
    if (!value.is_null() && (!value.is_number() || value.get<double>() < 0))
      refuse(place + path, "a number, 0 or more");
  }
}

void check_row(const Json& row, bool is_sweep, const std::string& place) {
  if (!value_at(row, "/policy").is_string()) refuse(place + "/policy", "a policy's name");
  if (is_sweep) check_counts(row, place);
  if (row.contains("total")) check_counts(row["total"], place + "/total");
  const Json& zones = value_at(row, "/zones");
  if (is_sweep && zones.is_null()) return;
  if (!zones.is_array()) refuse(place + "/zones", "a list");
  for (size_t zone = 0; zone < zones.size(); ++zone) {
    const std::string at = fmt::format("{}/zones/{}", place, zone);
    check_counts(zones[zone], at);
    if (!value_at(zones[zone], "/name").is_string()) refuse(at + "/name", "a zone's name");
  }
}

bool is_sweep(const Json& result) { return value_at(result, "/scenario/command") == "sweep"; }

}  // namespace

bool takes_baseline(std::string_view command) {
  return command == "compare" || command == "replay" || command == "size" || command == "sweep";
}

Json read_baseline(const std::string& path, std::string_view command) {
  const std::string text = read_stored(path, "baseline");
  const std::string expected = fmt::format("expected what `zonesim {} --json` prints", command);
  const size_t first = text.find_first_not_of(" \t\r\n", text.starts_with("\xef\xbb\xbf") ? 3 : 0);
  if (first == std::string::npos) {
    throw InputError(fmt::format("{}: the baseline is empty, as after redirecting output to it; {}",
                                 path, expected));
  }
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError(path + ": the baseline is in UTF-16; save it as UTF-8");
  if (text[first] != '{')
    throw InputError(fmt::format("{}: the baseline is not a JSON object; {}", path, expected));
  parse_result(text, path);  // for its checks of the syntax, the depth and the format
  Json json = Json::parse(text);

  const Json& made_by = value_at(json, "/scenario/command");
  if (!made_by.is_string()) refuse(path + ": /scenario/command", "a command's name");
  if (made_by.get<std::string>() != command) {
    throw InputError(fmt::format("{}: the baseline is from `zonesim {:.40}`; {}", path,
                                 made_by.get<std::string>(), expected));
  }
  if (!value_at(json, "/assumptions").is_object()) refuse(path + ": /assumptions", "an object");
  if (is_sweep(json) && !value_at(json, "/grid").is_object()) refuse(path + ": /grid", "an object");
  const char* const list = is_sweep(json) ? "/rows" : "/results";
  const Json& rows = value_at(json, list);
  if (!rows.is_array() || rows.empty()) refuse(path + ": " + list, "a list of policies");
  for (size_t row = 0; row < rows.size(); ++row)
    check_row(rows[row], is_sweep(json), fmt::format("{}: {}/{}", path, list, row));
  return json;
}

std::vector<ResultRow> result_rows(const Json& result) {
  std::vector<ResultRow> rows;
  for (const Json& row : result.at(is_sweep(result) ? "rows" : "results")) {
    const Json& resolved = value_at(row, "/resolved_policy");
    const Json& zones = value_at(row, "/zones");
    rows.push_back({row.at("policy").get<std::string>(),
                    resolved.is_string() ? resolved.get<std::string>() : "",
                    is_sweep(result) ? &row : &value_at(row, "/total"),
                    zones.is_null() ? nullptr : &zones});
  }
  return rows;
}

const Json& value_at(const Json& json, const char* path) {
  static const Json nothing;
  const Json::json_pointer pointer(path);
  return json.contains(pointer) ? json.at(pointer) : nothing;
}

std::optional<double> number_at(const Json& json, const char* path) {
  const Json& value = value_at(json, path);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

}  // namespace zonesim
