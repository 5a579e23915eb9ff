// Runs the command on texts.
#pragma once

#include <criterion/criterion.h>
#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "sim/commands/commands.h"
#include "sim/commands/diagnose/diagnosis.h"
#include "sim/render/json.h"
#include "tests/sim/commands/diagnose/samples.h"
#include "tests/sim/support/fixtures.h"

namespace zonesim::fixtures {

using Json = nlohmann::ordered_json;

inline Json diagnose(const std::string& text, const std::string& later = "",
                     const counters::GivenFlags& flags = {}) {
  const TemporaryFile first(text);
  const TemporaryFile second(later);
  Request request;
  request.scenario.input = first.path();
  request.options = flags;
  if (!later.empty()) request.options["later"] = {second.path()};
  return Json::parse(render_json(kDiagnoseCommand.run(request)));
}

inline Json zone_in(const Json& result, const std::string& name) {
  for (const Json& zone : result["zones"]) {
    if (zone["name"] == name) return zone;
  }
  cr_assert_fail("no zone %s in %s", name.c_str(), result.dump().c_str());
  return {};
}

inline bool says(const Json& json, const std::string& words) {
  return json.dump().find(words) != std::string::npos;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace zonesim::fixtures
