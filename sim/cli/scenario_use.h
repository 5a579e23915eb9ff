// Completes a request from a scenario file and a workload's defaults, and records it in the result.
// Flags override the file, which overrides the workload.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/commands/command.h"
#include "sim/scenario/stored.h"

namespace zonesim {

struct ScenarioUse {
  std::optional<std::string> load_from;   // --scenario
  std::optional<std::string> save_to;     // --save-scenario
  StoredScenario loaded;                  // without the settings that had no effect
  std::vector<std::string> taken;         // the names of the command's options
  std::vector<std::string> known;         // and of any command's
  std::vector<std::string> named_inputs;  // by the file, even those that a flag overrides
  std::vector<std::string> warnings;
  std::vector<std::string> doubts;
};

// The command line's parser, after it has read the flags. The input is the option "input".
struct OptionParser {
  std::vector<std::string> taken;  // by this command
  std::vector<std::string> known;  // to any command
  std::function<bool(const std::string& name)> is_given;
  // As if the flag had been given once more. Throws UsageError.
  std::function<void(const std::string& name, const std::string& text)> give;
};

// Whether the command's option of that name says where to write. No stored form can give one.
bool names_an_output(const Command& command, std::string_view name);

// The text of a scenario or a baseline, as `what` calls it. Throws InputError.
std::string read_stored(const std::string& path, const char* what);

// Throws UsageError and InputError.
void load_scenario(const OptionParser& parser, const Command& command, Request& request,
                   ScenarioUse& use);

// Runs the command, adds to its result what is needed to run it again, and writes the scenario if
// asked to. An error about an option from the file gets that option's place.
Result run_recorded(const Command& command, const Request& request, const ScenarioUse& use);

}  // namespace zonesim
