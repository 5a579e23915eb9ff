// Assumptions, load and notes.
#include "sim/report/sections.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/report/domains.h"
#include "sim/report/lines.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

std::string describe_input(const InputSummary& input) {
  if (input.name.empty()) return "none: the options alone decide";
  const bool is_trace = input.kind == InputKind::trace;
  const uint64_t events = is_trace ? input.trace.calls : input.traffic.packets;
  const char* const noun = is_trace ? "call" : "packet";
  std::string text = fmt::format("{} ({}): {}", input.name, input.format, plural(events, noun));
  if (input.duration_ns != 0) text += " in " + rounded_duration(input.duration_ns);
  text += ", " + (is_trace ? plural(input.trace.cpus, "CPU")
                           : plural(input.traffic.subscribers, "subscriber"));
  if (input.delivered != events || input.delivered_duration_ns != input.duration_ns) {
    text += "; scaled to " + plural(input.delivered, noun);
    if (input.delivered_duration_ns != 0)
      text += " in " + rounded_duration(input.delivered_duration_ns);
  }
  return text;
}

std::string describe_cpus(const RouterStats& router) {
  constexpr size_t kMostListed = 16;
  std::vector<std::optional<double>> loads;
  loads.reserve(router.cpus.size());
  for (uint32_t cpu = 0; cpu < router.cpus.size(); ++cpu) loads.push_back(router.load(cpu));
  if (loads.size() > kMostListed) {
    std::sort(loads.begin(), loads.end());
    return fmt::format("least {}, median {}, most {}, of {} CPUs", percent(loads.front()),
                       percent(loads[loads.size() / 2]), percent(loads.back()), loads.size());
  }
  std::string text;
  for (const auto& load : loads) text += (text.empty() ? "" : ", ") + percent(load);
  return text;
}

std::string which_rings(const RouterStats& router) {
  std::string text;
  for (const auto& [drops, ring] : {std::pair(router.rx_ring_drops, "RX"),
                                    {router.tx_ring_drops, "TX"},
                                    {router.pipeline_ring_drops, "pipeline"}}) {
    if (drops != 0)
      text += fmt::format("{}{} {}", text.empty() ? " (" : ", ", with_commas(drops), ring);
  }
  return text.empty() ? "" : text + ")";
}

}  // namespace

std::string cell(std::optional<uint64_t> count) { return count ? with_commas(*count) : "-"; }

std::string cell(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "-";
}

std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "-";
}

void add_assumptions(Document& document, const CountedRun& run) {
  Facts input{{{"Input", describe_input(run.input)}}};
  if (run.input.kind != InputKind::trace && !run.input.traffic.direction.empty()) {
    input.facts.push_back({"Direction", run.input.traffic.direction});
  }
  if (has_domains(run)) input.facts.push_back({"Domains", describe_domains(run)});
  Words flags;
  for (const ScenarioOption& option : scenario_options()) {
    // The tables name the policies.
    if (!option.applies_to(run.input.kind) || option.name == "policy") continue;
    for (const std::string& text : option_texts(option.get(run.scenario))) {
      flags.words.push_back(fmt::format("--{} {}", option.name, shell_word(text)));
    }
  }
  document.insert(document.end(), {input, Heading{"Assumptions"}, flags});
}

void add_load(Document& document, const PolicyResult& result, const std::string& heading) {
  if (!result.router) return;
  const RouterStats& router = *result.router;
  std::string offered = plural(router.offered_packets, "packet");
  if (router.offered_pps()) {
    offered +=
        fmt::format(" in {}: {}, {}", rounded_duration(router.offered_ns),
                    rounded(*router.offered_pps(), "pps"), rounded(*router.offered_bps(), "bit/s"));
  }
  const std::string drops = fmt::format(
      "{} at a ring{}, {} at a queue, {} for a failed allocation", with_commas(router.ring_drops),
      which_rings(router), with_commas(router.queue_drops), with_commas(router.allocation_drops));
  document.insert(
      document.end(),
      {Heading{heading},
       Facts{.facts = {{"Offered", offered}, {"Per CPU", describe_cpus(router)}, {"Drops", drops}},
             .indented = true}});
}

void add_notes(Document& document, const CountedRun& run) {
  const auto any = [&](auto test) {
    return std::any_of(run.results.begin(), run.results.end(), test);
  };
  std::string notes =
      "A trip is a visit to the shared depot; the bound is the fewest that any cache of that "
      "capacity could have made.";
  const auto note = [&](const std::string& text) { notes += " " + text; };

  if (any([](const PolicyResult& r) { return r.total().fill_trips != 0; })) {
    note("Fill trips, made while the RX rings first fill, are in no other column.");
  }
  if (any([](const PolicyResult& r) { return !r.total().bound_trips; })) {
    note(
        "There is no bound with a global slot, or where an allocation failed or items were "
        "recovered.");
  }
  if (const uint64_t earlier = run.results.front().total().earlier_frees; earlier != 0) {
    note(fmt::format("The frees include {} allocated before the trace began.",
                     plural(earlier, "object")));
  }
  if (run.scenario.runs_cache_model()) note(kLinesNote);
  for (const std::string& caveat : run.caveats) note(caveat);
  document.emplace_back(Paragraph{notes});
}

}  // namespace zonesim
