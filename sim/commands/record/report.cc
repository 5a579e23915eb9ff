#include "sim/commands/record/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/input/input.h"
#include "sim/report/json.h"
#include "sim/report/trace.h"

namespace zonesim::record {
namespace {

using Texts = std::vector<std::string>;

// The size of DPDK's cache, if the program asked for the same one for all its pools.
std::optional<uint64_t> dpdk_cache_of(const TraceSummary& trace) {
  const uint64_t size = trace.zones.front().cache_size;
  const auto has_it = [&](const TraceZone& zone) {
    return zone.origin == ZoneOrigin::dpdk && zone.cache_size == size;
  };
  return size != 0 && std::ranges::all_of(trace.zones, has_it) ? std::optional(size) : std::nullopt;
}

struct Step {
  std::string command;
  const char* question;
};

std::vector<Step> next_steps(const std::string& path, const TraceSummary& trace) {
  const std::string file = shell_word(path.starts_with('-') ? "./" + path : as_file_name(path));
  std::vector<Step> steps = {{"zonesim compare " + file, "Which policy is best?"},
                             {"zonesim size " + file, "How many items are needed?"}};
  if (const std::optional<uint64_t> size = dpdk_cache_of(trace)) {
    steps.push_back({fmt::format("zonesim replay {} --policy dpdk-22.11:size={}", file, *size),
                     "What would its own cache have done?"});
  }
  return steps;
}

bool has_failed(const Exit& exit) { return exit.status != 0 && !exit.was_stopped; }

}  // namespace

Reply report(const Outcome& outcome, const InputSummary& trace) {
  const std::string& file = outcome.files.front();
  const Texts others(outcome.files.begin() + 1, outcome.files.end());
  const std::string ending = outcome.program + " " + outcome.exit.text();
  Facts facts{{{"Recorded", file}, {"Program", ending}}};
  add_calls(facts, trace.trace);
  facts.facts.push_back({"Duration", rounded_duration(trace.duration_ns)});
  const auto is_zero = [](uint64_t calls) { return calls == 0; };
  if (outcome.source != Source::kernel && !trace.trace.is_cut_short &&
      std::ranges::all_of(trace.trace.lost, is_zero)) {
    facts.facts.push_back({"Lost", "nothing"});
  }
  if (!others.empty()) facts.facts.push_back({"Other processes", list_words(others, "and")});

  const std::vector<Step> steps = next_steps(file, trace.trace);
  Reply reply;
  reply.document = {facts};
  add_zones(reply.document, trace.trace);
  for (const Step& step : steps)
    reply.document.insert(reply.document.end(), {Heading{step.question}, Words{{step.command}}});

  reply.doubts = trace.doubts;
  reply.failures = outcome.failures;
  reply.warnings = outcome.warnings;
  if (has_failed(outcome.exit))
    reply.warnings.push_back(ending + ", so the trace may not show a normal run");
  reply.warnings.insert(reply.warnings.end(), trace.warnings.begin(), trace.warnings.end());

  Json row = {{"file", file},
              {"source", kSourceNames[static_cast<size_t>(outcome.source)]},
              {"exit_status", nullable(outcome.exit.status)},
              {"signal", nullable(outcome.exit.signal)},
              {"other_files", others}};
  reply.json = envelope({});
  reply.json.update(row);
  reply.json["input"] = to_json(trace);
  for (const Step& step : steps) reply.json["next"].push_back(step.command);
  row.update(to_json(trace.trace));
  reply.rows.objects.push_back(row);
  return reply;
}

std::string why_nothing(const Outcome& outcome) {
  constexpr const char* kHints[] = {
      "Is it linked with uzone, and did it use a zone? UZONE_RECORD does not reach a set-uid "
      "program, or pass through sudo. For DPDK give --as dpdk, and for the kernel --as kernel",
      "Only pools made by rte_pktmbuf_pool_create are recorded, once they are used. UZONE_RECORD "
      "does not pass through sudo, so run zonesim itself under it",
      "perf needs root for this, and a kernel with the kmem tracepoints"};
  const bool may_have_said = has_failed(outcome.exit) && outcome.exit.status;
  return fmt::format("nothing was recorded, so no file was written. {} {}{}. {}", outcome.program,
                     outcome.exit.text(), may_have_said ? ", and may have said why" : "",
                     kHints[static_cast<size_t>(outcome.source)]);
}

}  // namespace zonesim::record
