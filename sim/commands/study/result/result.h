// What a study of a published claim finds, as plain values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sim/render/document.h"

namespace zonesim {

enum class Outcome : uint8_t { holds, conditional, fails };

// One part of a claim, beside our result.
struct Finding {
  std::string measure;
  std::string published;
  std::string measured;
  Outcome outcome;
  std::string condition = {};  // under which a conditional one holds: "for bulks of 8"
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
};

struct StudyResult {
  std::string claim;
  std::string credit;              // who made it, where and when
  std::vector<std::string> setup;  // a sentence or two each
  std::vector<Finding> findings = {};
  std::vector<DataTable> tables = {};
  std::vector<Block> charts = {};  // the first is the one that the manual shows
  std::string conclusion = {};     // what follows for a user, from the figures
  std::vector<std::string> warnings = {};
};

// Holds or fails if every part of the claim does; otherwise it is conditional.
Outcome overall(std::span<const Finding> findings);

// The overall outcome, and which parts hold, fail, or hold under what condition.
std::string study_verdict(std::span<const Finding> findings);

}  // namespace zonesim
