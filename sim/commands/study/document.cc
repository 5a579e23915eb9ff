// A study for people, and as flat rows.
#include <fmt/core.h>

#include <cmath>

#include "sim/base/units.h"
#include "sim/commands/study/report.h"

namespace zonesim {
namespace {

std::string cell_of(const DataTable::Value& value, int decimals) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* number = std::get_if<double>(&value);
  if (number == nullptr) return "-";
  if (decimals == 0 && *number >= 0) return with_commas(std::llround(*number));
  return fmt::format("{:.{}f}", *number, decimals);
}

TextTable table_of(const DataTable& data) {
  TextTable table;
  for (const DataTable::Column& column : data.columns) table.columns.push_back({column.title});
  for (const auto& values : data.rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (size_t i = 0; i < values.size(); ++i) {
      cells.push_back(cell_of(values[i], data.columns[i].decimals));
      table.columns[i].is_text |= std::holds_alternative<std::string>(values[i]);
    }
  }
  return table;
}

std::string answer_of(const Finding& finding) {
  if (finding.outcome == Outcome::inconclusive) return "inconclusive";
  if (finding.outcome == Outcome::conditional) return "only " + finding.condition;
  if (finding.outcome == Outcome::holds) return finding.is_claim ? "holds" : "yes";
  return finding.is_claim ? "does not hold" : "no";
}

Facts facts_of(const Finding& finding) {
  return {
      {{"Published", finding.published}, {"Here", finding.measured}, {"So", answer_of(finding)}},
      true};
}

}  // namespace

Document study_document(const StudyRun& run) {
  const StudyResult& result = run.result;
  Document document = {Facts{{{kVerdictLabel, result.verdict}}},
                       Facts{{{"Study", std::string(run.name)},
                              {"Claim", result.claim},
                              {"Source", result.credit},
                              {"Machine", run.machine}}}};
  for (const Finding& finding : result.findings) {
    document.emplace_back(Heading{(finding.is_claim ? "Claimed: " : "") + finding.measure});
    document.emplace_back(facts_of(finding));
  }
  if (!result.conclusion.empty()) {
    document.emplace_back(Heading{"What follows"});
    document.emplace_back(Paragraph{result.conclusion});
  }
  document.insert(document.end(), result.charts.begin(), result.charts.end());
  for (const DataTable& data : result.tables) {
    document.emplace_back(Heading{data.title});
    document.emplace_back(table_of(data));
    if (!data.note.empty()) document.emplace_back(Paragraph{data.note});
  }
  document.emplace_back(Heading{"Set-up"});
  for (const std::string& text : result.setup) document.emplace_back(Paragraph{text});
  return document;
}

}  // namespace zonesim
