// A diagnosis in each form that can be asked for.
#pragma once

#include "sim/commands/diagnose/diagnosis.h"
#include "sim/render/document.h"
#include "sim/render/json.h"

namespace zonesim::counters {

// The answer, in a sentence or two.
std::string verdict_text(const Diagnosis& diagnosis);

Document diagnosis_document(const Diagnosis& diagnosis);
Json diagnosis_json(const Diagnosis& diagnosis);

}  // namespace zonesim::counters
