// `zonesim study`.
#include <fmt/core.h>

#include <chrono>
#include <fstream>

#include "sim/base/error.h"
#include "sim/base/outputs.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/commands.h"
#include "sim/commands/sampling_options.h"
#include "sim/commands/study/report.h"
#include "sim/commands/study/result/studies.h"
#include "sim/engine/timed/pinned.h"
#include "sim/render/page/svg.h"

namespace zonesim {
namespace {

struct Study {
  std::string_view name;
  StudyResult (*run)(const StudyOptions&);
};

constexpr Study kStudies[] = {
    {"one-slot", study_one_slot},
    {"half-flush", study_half_flush},
    {"bulk-inline", study_bulk_inline},
    {"aligned-heap", study_aligned_heap},
};

constexpr CommandOption kOptions[] = {
    {"quick", nullptr, "Take seconds, with smaller inputs and fewer samples"},
    {"chart", "FILE", "Also write the study's main chart as SVG", true},
    kPrecisionOption,
    kMaxTimeOption,
};

constexpr std::chrono::milliseconds kWholeTime = std::chrono::seconds(30);
constexpr std::chrono::milliseconds kQuickTime(500);

const Study& find_study(const std::string& name) {
  std::vector<std::string> names;
  for (const Study& study : kStudies) {
    if (study.name == name) return study;
    names.emplace_back(study.name);
  }
  throw UsageError(unknown_word("study", name, names));
}

std::string describe_machine() {
  std::string model = "unknown processor";
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    const size_t colon = line.find(": ");
    if (!line.starts_with("model name") || colon == std::string::npos) continue;
    model = line.substr(colon + 2);
    break;
  }
  return fmt::format("{}, {}", model, plural(cores_to_time_on().size(), "core"));
}

std::string svg_of(const Block& chart) {
  const auto* lines = std::get_if<LineChart>(&chart);
  return lines != nullptr ? render_svg(*lines) : render_svg(std::get<BarChart>(chart));
}

Reply run_study(const Request& request) {
  const Study& study = find_study(request.scenario.input);
  OutputFile* chart = nullptr;
  if (request.options.contains("chart"))
    chart = &request.outputs->open("chart", request.options.at("chart").back(), kind_of_chart());

  const bool quick = request.options.contains("quick");
  const ProgressBar bar;
  const StudyOptions options{
      .quick = quick,
      .sampling = sampling_plan(request, quick ? kQuickTime : kWholeTime, bar),
      .progress = [&bar](double done, std::string_view text) { bar.show(done, text); }};
  StudyRun run{study.name, quick, describe_machine(), study.run(options)};
  if (quick) run.result.warnings.emplace_back("--quick is too short to settle a claim");
  if (chart != nullptr && run.result.charts.empty()) {
    run.result.warnings.push_back("the study made no chart, so " + chart->path() +
                                  " was not written");
  } else if (chart != nullptr) {
    chart->write(svg_of(run.result.charts.front()));
  }
  return {study_document(run), study_json(run), study_rows(run), run.result.warnings};
}

}  // namespace

const Command kStudyCommand = {.name = "study",
                               .help = "Does a published claim hold?",
                               .run = run_study,
                               .options = kOptions,
                               .names = "one-slot, half-flush, bulk-inline or aligned-heap"};

}  // namespace zonesim
