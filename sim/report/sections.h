// The parts that the documents of several commands share.
#pragma once

#include <optional>
#include <string>

#include "sim/engine/counted/counts.h"
#include "sim/render/document.h"
#include "sim/report/run.h"

namespace zonesim {

// A table cell. What is undefined is a dash.
std::string cell(std::optional<uint64_t> count);
std::string cell(std::optional<double> value, int decimals);
std::string percent(std::optional<double> share);

// The input, and every option that bears on it.
void add_assumptions(Document& document, const CountedRun& run);

// Offered load, load per CPU and drops under one policy. Adds nothing for a trace.
void add_load(Document& document, const PolicyResult& result, const std::string& heading);

// What a reader must know to trust the counts.
void add_notes(Document& document, const CountedRun& run);

}  // namespace zonesim
