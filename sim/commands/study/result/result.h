// What a study of a published claim finds, as plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/engine/timed/paired.h"
#include "sim/render/document.h"

namespace zonesim {

enum class Outcome : uint8_t { holds, conditional, fails, inconclusive };

// One part of a claim, or a question that it raises, beside our result.
struct Finding {
  std::string measure;
  std::string published;
  std::string measured;
  Outcome outcome;
  std::string condition = {};  // under which a conditional one holds: "for bulks of 8"
  bool is_claim = true;        // or else `measure` is a question, and `holds` means yes
};

// Counted and measured figures do not share a column.
struct DataTable {
  struct Column {
    std::string key;    // in JSON and CSV; promised for good
    std::string title;  // a newline suggests where to break it
    int decimals = 0;
  };
  using Value = std::variant<std::monostate, double, std::string>;

  std::string key;
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows = {};
  std::string note = {};
};

struct StudyOptions {
  bool quick = false;  // seconds, with smaller inputs and fewer samples
  SamplingPlan sampling = {};
  // For the work that is not sampled. `done` is from 0 to 1.
  std::function<void(double done, std::string_view text)> progress = [](double, std::string_view) {
  };
};

struct StudyResult {
  std::string claim;
  std::string credit;              // who made it, where and when
  std::vector<std::string> setup;  // a sentence or two each
  std::string verdict = {};        // the finding in a sentence or two, beside the published figure
  std::vector<Finding> findings = {};
  std::vector<DataTable> tables = {};
  std::vector<Block> charts = {};  // the first is the one that the manual shows
  std::string conclusion = {};     // what follows for a user, from the figures
  std::vector<std::string> warnings = {};
};

// Of the findings that are claims. It is conditional if the decided ones differ; failing that,
// inconclusive if any is; and otherwise what they all are.
Outcome overall(std::span<const Finding> findings);

}  // namespace zonesim
