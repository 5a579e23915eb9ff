// One thing that a sweep varies: an option, an option of one zone, or a policy's key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/commands/command.h"
#include "sim/scenario/options.h"

namespace zonesim {

inline constexpr size_t kMaxCells = 4096;

struct SweepAxis {
  std::string name;                        // the option's, or the key
  const ScenarioOption* option = nullptr;  // null for a policy's key
  std::string zone = {};                   // of an option that is written ZONE=N
  std::vector<std::string> given = {};     // the user's values, each in one spelling

  std::string key() const;                          // in JSON and CSV: rx_ring, limit@mbuf
  std::string title() const;                        // in a sentence: --rx-ring, --limit mbuf, size
  std::string with(const std::string& text) const;  // --rx-ring 64, --limit mbuf=8000, size=64

  // Where a value lies on a curve, in seconds or the plain unit. Empty for a name.
  std::optional<double> number(const std::string& value) const;
  Value value(const std::string& text) const;  // as among the assumptions

  // These two are for options. An option that is not set has no value.
  std::optional<std::string> value_in(const Scenario& scenario) const;
  void set(Scenario& scenario, const std::string& value) const;
};

// Every sweep has these axes, in this order, and the default grid is made of them.
inline constexpr const char* kUsualAxes[] = {"capacity", "cpus", "steering", "topology", "speed"};
inline constexpr size_t kCapacityAxis = 0;
inline constexpr size_t kCpusAxis = 1;
inline constexpr size_t kSpeedAxis = 4;

// Keeps a comma list among the request's own options, and sets any other value in its scenario.
void take_value_or_list(Request& request, const ScenarioOption& option, const std::string& text);

// The usual axes, then those of the request's other lists and of --vary. Throws UsageError.
std::vector<SweepAxis> axes_of(const Request& request);

}  // namespace zonesim
