// `zonesim sweep`.

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/host.h"
#include "sim/base/units.h"
#include "sim/commands/commands.h"
#include "sim/commands/progress_bar.h"
#include "sim/commands/sweep/report.h"
#include "sim/commands/sweep/terminal.h"
#include "sim/scenario/policy_list.h"

namespace zonesim {
namespace {

constexpr uint64_t kMaxJobs = 1024;

constexpr CommandOption kOptions[] = {
    {"capacity", "N,...", "Items per CPU [32 to 4096, doubling]"},
    {"cpus", "N,...", "Virtual CPUs [1,4,16,64,256]"},
    {"steering", "NAME,...", "What picks a packet's CPU [queue0,session,flow]"},
    {"topology", "NAME,...", "Who frees [run-to-completion,pipeline]"},
    {"speed", "FACTOR,...", "Load, as a factor on arrivals [0.5,1,2]"},
    {"jobs", "N", "Cells to run at once [one a core]"},
};

Reply reply_to_sweep(const Request& request) {
  Scenario base = request.scenario;
  if (base.policies.empty()) base.policies = default_policies();
  AxisValues lists;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (request.options.contains(kAxes[axis])) lists[axis] = request.options.at(kAxes[axis]);
  }
  // Bad usage is reported before the input is opened, which for a pipe can take long.
  Grid grid = make_grid(base, lists, false);
  const size_t jobs = request.quantity("jobs", Unit::count, 1, kMaxJobs).value_or(core_count());
  const Input input(base.input, Passes::several);
  const bool is_trace = input.open(grid.scenario.reading)->calls() != nullptr;
  if (is_trace) grid = make_grid(base, lists, true);

  catch_interrupts();
  const ProgressBar bar;
  const auto show = [&](size_t done) {
    bar.show(static_cast<double>(done) / static_cast<double>(grid.cells.size()),
             std::to_string(done) + "/" + std::to_string(grid.cells.size()) + " cells");
  };
  show(0);
  Sweep sweep = run_sweep(input, grid, {jobs, show});

  std::vector<std::string>& warnings = sweep.about.warnings;
  for (size_t axis = kCpusAxis; is_trace && axis < kAxes.size(); ++axis) {
    if (lists[axis].empty()) continue;
    warnings.push_back(std::string("--") + kAxes[axis] +
                       " is not swept: only policy and capacity apply to an allocation trace");
  }
  if (sweep.interrupted()) {
    warnings.push_back("interrupted: " + with_commas(sweep.cells.size()) + " of " +
                       plural(grid.cells.size(), "cell") + " finished");
  }
  const Findings findings = findings_of(sweep);
  return {sweep_document(sweep, findings),
          sweep_json(sweep, findings),
          sweep_rows(sweep),
          warnings,
          sweep.about.doubts,
          sweep.interrupted()};
}

}  // namespace

const Command kSweepCommand = {.name = "sweep",
                               .help = "How does the answer move with capacity, CPUs or load?",
                               .run = reply_to_sweep,
                               .options = kOptions};

}  // namespace zonesim
