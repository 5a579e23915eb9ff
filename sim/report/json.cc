// The shared figures, in the forms that a Reply takes.
#include "sim/report/json.h"

#include <fmt/core.h>

#include "sim/base/units.h"
#include "sim/render/layout.h"
#include "sim/report/counts.h"
#include "sim/report/input.h"
#include "sim/report/occupancy.h"
#include "sim/report/sections.h"
#include "sim/report/trace.h"

namespace zonesim {
namespace {

void add_laid_out(Document& document, const std::function<void(Result&)>& fill) {
  Result result;
  fill(result);
  for (Block& block : lay_out(result, true)) document.push_back(std::move(block));
}

}  // namespace

std::string cell(std::optional<uint64_t> count) { return count ? with_commas(*count) : "-"; }

std::string cell(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

void add_assumptions(Document& document, const CountedRun& run) {
  add_laid_out(document, [&](Result& result) { add_assumptions(result, run); });
}

void add_load(Document& document, const PolicyResult& policy, const std::string& heading) {
  add_laid_out(document, [&](Result& result) { add_load(result, policy, heading); });
}

void add_notes(Document& document, const CountedRun& run) {
  add_laid_out(document, [&](Result& result) { add_notes(result, run); });
}

void add_occupancy_charts(Document& document, const PolicyResult& policy) {
  add_laid_out(document, [&](Result& result) { add_occupancy_charts(result, policy); });
}

void add_calls(Facts& facts, const TraceSummary& trace) {
  Document document;
  add_laid_out(document, [&](Result& result) { result.show(trace_row(trace)); });
  for (const auto& fact : std::get<Facts>(document.front()).facts) facts.facts.push_back(fact);
}

void add_zones(Document& document, const TraceSummary& trace) {
  add_laid_out(document, [&](Result& result) { result.show(pick(trace_row(trace), {"zones"})); });
}

Json envelope(const std::vector<std::string>& warnings) {
  Result result;
  result.warnings = warnings;
  return json_of(result);
}

Json to_json(const InputSummary& input) { return json_of(input_row(input)); }

Json to_json(const Counts& counts) { return json_of(counts_row(counts)); }

Json to_json(const TraceSummary& trace) { return json_of(trace_row(trace)); }

Json assumptions(const CountedRun& run) {
  return json_of(assumptions_row(run.scenario, run.input.kind));
}

Json to_json(const CountedRun& run) {
  Result result;
  add_run(result, run);
  return json_of(result);
}

Rows zone_rows(const Json& run, const std::function<Json(size_t policy, size_t zone)>& extra) {
  // An empty trace has no zones, but a reader still needs the titles.
  Rows rows{.objects = {},
            .blank = {{"policy", ""},
                      {"resolved_policy", ""},
                      {"zone", ""},
                      {"item_size", 0},
                      {"limit", 0},
                      {"capacity", 0}}};
  rows.blank.update(to_json(Counts()));
  for (size_t i = 0; i < run["results"].size(); ++i) {
    const Json& result = run["results"][i];
    for (size_t j = 0; j < result["zones"].size(); ++j) {
      Json row = {{"policy", result["policy"]},
                  {"resolved_policy", result["resolved_policy"]},
                  {"zone", result["zones"][j]["name"]}};
      row.update(result["zones"][j]);
      row.erase("name");
      if (!result["router"].is_null()) row["router"] = result["router"];
      if (extra) row.update(extra(i, j));
      rows.objects.push_back(std::move(row));
    }
  }
  return rows;
}

}  // namespace zonesim
