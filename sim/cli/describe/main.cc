// Prints zonesim's command line as JSON. The build makes the man page and the shells' completions
// from it; it is not installed.
#include <cstdio>
#include <nlohmann/json.hpp>

#include "sim/cli/arguments.h"
#include "sim/cli/version.h"
#include "sim/input/workload/workload.h"
#include "sim/scenario/policy_list.h"

namespace zonesim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArgumentHelp, flags, placeholder, help, group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommandHelp, name, help, footer, arguments, runs_program)

}  // namespace zonesim

int main() try {
  const nlohmann::json all = {{"version", zonesim::version()},
                              {"commands", zonesim::describe_commands()},
                              {"policies", zonesim::policy_names()},
                              {"workloads", zonesim::workload_names()}};
  return std::puts(all.dump(1).c_str()) < 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "describe: %s\n", error.what());
  return 1;
}
