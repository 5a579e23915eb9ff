// The JSON keys of a study.

#include "sim/report/json.h"
#include "sim/commands/study/report.h"

namespace zonesim {
namespace {

const char* word_for(Outcome outcome) {
  constexpr const char* kWords[] = {"holds", "conditional", "fails", "inconclusive"};
  return kWords[static_cast<size_t>(outcome)];
}

Json value_of(const DataTable::Value& value, int decimals) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return {};
  return decimals == 0 ? json_of(plain_number(*number)) : Json(*number);
}

Json rows_of(const DataTable& table) {
  Json rows = Json::array();
  for (const auto& values : table.rows) {
    Json& row = rows.emplace_back();
    for (size_t i = 0; i < values.size(); ++i) {
      row[table.columns[i].key] = value_of(values[i], table.columns[i].decimals);
    }
  }
  return rows;
}

}  // namespace

Json study_json(const StudyRun& run) {
  const StudyResult& result = run.result;
  Json json = envelope(result.warnings);
  json.update({{"study", run.name},
               {"quick", run.quick},
               {"claim", result.claim},
               {"source", result.credit},
               {"machine", run.machine},
               {"setup", result.setup},
               {"tables", Json::object()},
               {"findings", Json::array()},
               {"conclusion", result.conclusion},
               {"outcome", word_for(overall(result.findings))},
               {"verdict", result.verdict}});
  for (const DataTable& table : result.tables) json["tables"][table.key] = rows_of(table);
  for (const Finding& finding : result.findings) {
    const bool conditional = finding.outcome == Outcome::conditional;
    // is_our_target is always false. The key stays because programs may read it.
    json["findings"].push_back({{"measure", finding.measure},
                                {"is_claim", finding.is_claim},
                                {"is_our_target", false},
                                {"published", finding.published},
                                {"measured", finding.measured},
                                {"outcome", word_for(finding.outcome)},
                                {"condition", conditional ? Json(finding.condition) : Json()}});
  }
  return json;
}

Rows study_rows(const StudyRun& run) {
  Rows rows;
  for (const DataTable& table : run.result.tables) {
    for (size_t row = 0; row < table.rows.size(); ++row) {
      for (size_t i = 0; i < table.rows[row].size(); ++i) {
        const Json value = value_of(table.rows[row][i], 0);
        rows.objects.push_back({{"table", table.key},
                                {"row", row},
                                {"key", table.columns[i].key},
                                {"value", value.is_number() ? value : Json()},
                                {"text", value.is_string() ? value : Json()}});
      }
    }
  }
  return rows;
}

}  // namespace zonesim
