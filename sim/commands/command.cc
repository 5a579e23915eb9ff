#include "sim/commands/command.h"

#include "sim/engine/counted/counted.h"

namespace zonesim {

Scenario checked_scenario(const Request& request, const std::vector<std::string>& policies) {
  Scenario scenario = request.scenario;
  if (scenario.policies.empty()) scenario.policies = policies;
  validate(scenario);
  return scenario;
}

}  // namespace zonesim
