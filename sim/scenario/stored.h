// The stored forms of a run's options: a scenario file, and the record in a JSON result.
// docs/reference/commands.md defines both, and they are promised for good. CLI11's own
// configuration files are not used, because its errors cannot name a line.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zonesim {

// It rises when a default changes, since a stored file leaves some defaults unsaid.
inline constexpr uint64_t kScenarioFormat = 1;

inline constexpr size_t kMaxScenarioBytes = size_t{1} << 20;
inline constexpr size_t kMaxResultBytes = size_t{64} << 20;  // a large sweep's JSON

// One use of an option.
struct OptionUse {
  std::string name;  // the flag without its dashes, or "input"
  std::string text;
  std::string place = {};  // for messages: "edge.scenario: line 3"
};

struct StoredScenario {
  std::vector<OptionUse> settings;
  // Only a result has these.
  std::string version = {};
  std::map<std::string, uint64_t> input_bytes = {};

  uint64_t format = 1;  // of a file that was read
};

// Throws InputError unless this zonesim reads that format.
uint64_t known_format(std::string_view text, const std::string& place);

struct Migration {
  // What an option was unless it was given, or followed from another that was.
  struct Default {
    std::string name;
    std::string text;
    std::string follows;
  };

  std::vector<Default> defaults;  // when the file was written
  std::vector<std::string> warnings;
};

// Removes the settings of retired options, each with a warning.
Migration migrate(StoredScenario& scenario);

// Takes either form, and checks only its syntax. Throws InputError.
StoredScenario parse_scenario(std::string_view text, const std::string& file_name);
StoredScenario parse_result(std::string_view json, const std::string& file_name);

// Text that parse_scenario turns back into these names and texts.
std::string format_scenario(std::span<const OptionUse> settings);

}  // namespace zonesim
