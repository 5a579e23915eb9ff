// `zonesim record`.
#include <algorithm>

#include <fmt/core.h>
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/commands/commands.h"
#include "sim/commands/record/recording.h"
#include "sim/input/input.h"
#include "sim/input/save/trace_writer.h"
#include "sim/report/input.h"

namespace zonesim {
namespace record {
namespace {

constexpr const char* kSourceNames[] = {"uzone", "dpdk", "kernel"};
constexpr uint64_t kLeastCap = 4096;
constexpr uint64_t kMostCap = 1'000'000'000'000'000;

constexpr CommandOption kOptions[] = {
    {"output,o", "FILE", "The trace to write", true},
    {"as", "uzone|dpdk|kernel",
     "A program linked with uzone, a DPDK program's mbuf pools, or the kernel's slabs through perf "
     "[dpdk if the program uses it, else uzone]"},
    {"mempool-driver", "FILE", "librte_mempool_uzone.so [looked for near zonesim]"},
    {"max-size", "BYTES", "Stop recording at this size [1GiB]"},
};

std::optional<std::string> text_of(const Request& request, const std::string& option) {
  if (!request.options.contains(option)) return std::nullopt;
  return request.options.at(option).back();
}

std::optional<Source> given_source(const Request& request) {
  const std::optional<std::string> word = text_of(request, "as");
  if (!word) return std::nullopt;
  const std::vector<std::string> known(std::begin(kSourceNames), std::end(kSourceNames));
  const auto found = std::ranges::find(known, *word);
  if (found == known.end()) throw OptionError("as", unknown_word("kind", *word, known));
  return static_cast<Source>(found - known.begin());
}

std::string output_of(const Request& request) {
  const std::optional<std::string> output = text_of(request, "output");
  if (!output) throw UsageError("expected -o FILE, as in: zonesim record -o app.uzt -- ./app");
  if (*output != "-" && format_for("output", *output) == TraceFormat::csv) {
    throw OptionError("output", *output,
                      "a recording is not CSV; give another name, and then use zonesim convert");
  }
  std::error_code missing;
  if (std::filesystem::exists(*output, missing) && !std::filesystem::is_regular_file(*output))
    throw OptionError("output", *output, "expected a regular file, which can be read back");
  return *output;
}

// Decides what to record, and adds the arguments that this needs to the program's.
Source prepare(const Request& request, Arguments& program) {
  std::optional<Source> source = given_source(request);
  const std::optional<std::string> driver = text_of(request, "mempool-driver");
  if (driver && source.value_or(Source::dpdk) != Source::dpdk)
    throw OptionError("mempool-driver", "only --as dpdk uses it");
  if (driver) source = Source::dpdk;
  if (program.empty() && source != Source::kernel)
    throw UsageError("expected -- and a program, as in: zonesim record -o app.uzt -- ./app");
  if (!program.empty() && !find_program(program[0]))
    throw InputError("cannot run " + program[0] + ": there is no such executable file");
  if (source && source != Source::dpdk) return *source;

  const std::optional<size_t> place = find_dpdk_program(program);
  if (!source && !place) return Source::uzone;
  program = with_recording_ops(program, place.value_or(0), driver);
  return Source::dpdk;
}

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

Result report(Source source, const Recorded& recorded, const std::string& ending,
              const Kept& kept) {
  const InputSummary& trace = kept.trace;
  const std::string& file = kept.files.front();
  const std::vector<std::string> others(kept.files.begin() + 1, kept.files.end());
  Result result;
  const Row row = {
      {"file", "Recorded", file, Shown::always},
      {"source", kSourceNames[static_cast<size_t>(source)]},
      Figure("exit_status", "Program", recorded.exit.status, Shown::always).worded(ending),
      {"signal", recorded.exit.signal},
      {"other_files", "Other processes", others, Shown::always}};
  append(result.csv.emplace_back(row), trace_row(trace.trace));
  result.set("input", input_row(trace));
  const auto is_zero = [](uint64_t calls) { return calls == 0; };
  const bool is_whole = source != Source::kernel && !trace.trace.is_cut_short &&
                        std::ranges::all_of(trace.trace.lost, is_zero);
  Row lines = result.csv.front();
  append(lines, {{"", "Duration", trace.duration_ns, kDuration, Shown::always},
                 {"", "Lost", is_whole ? "nothing" : Value(), Shown::always}});
  result.add_facts(hidden(row));
  result.show(lines);
  std::vector<std::string> commands;
  for (const auto& [command, question] : next_steps(file, trace.trace)) {
    result.add(Words{{command}}, Shown::always, question);
    commands.push_back(command);
  }
  result.set("next", commands);

  result.doubts = trace.doubts;
  result.failures = kept.failures;
  result.warnings = recorded.warnings;
  if (has_failed(recorded.exit))
    result.warnings.push_back(ending + ", so the trace may not show a normal run");
  result.warnings.insert(result.warnings.end(), trace.warnings.begin(), trace.warnings.end());
  return result;
}

std::string why_nothing(Source source, const Exit& exit, const std::string& ending) {
  constexpr const char* kHints[] = {
      "Is it linked with uzone, and did it use a zone? UZONE_RECORD does not reach a set-uid "
      "program, or pass through sudo. For DPDK give --as dpdk, and for the kernel --as kernel",
      "Only pools made by rte_pktmbuf_pool_create are recorded, once they are used. UZONE_RECORD "
      "does not pass through sudo, so run zonesim itself under it",
      "perf needs root for this, and a kernel with the kmem tracepoints"};
  const bool may_have_said = has_failed(exit) && exit.status;
  return fmt::format("nothing was recorded, so no file was written. {}{}. {}", ending,
                     may_have_said ? ", and may have said why" : "",
                     kHints[static_cast<size_t>(source)]);
}

Result run(const Request& request) {
  const std::string output = output_of(request);
  Job job = {.program = request.program,
             .folder = {},
             .max_bytes = request.quantity("max-size", Unit::bytes, kLeastCap, kMostCap),
             .output = request.prints_data ? STDERR_FILENO : STDOUT_FILENO};
  const Source source = prepare(request, job.program);
  const bool is_kernel = source == Source::kernel;
  OutputFile& file = request.outputs->open("output", output, kind_of_recording(source));
  file.check();
  Staging staging(output);
  job.folder = staging.folder();
  const Recorded recorded = is_kernel ? record_kernel(job) : record_processes(job);
  const std::string ending = (is_kernel ? "perf" : job.program[0]) + " " + recorded.exit.text();
  const std::optional<Kept> kept =
      keep_recordings(recorded, source, staging, file, *request.outputs);
  if (!kept) throw InputError(why_nothing(source, recorded.exit, ending));
  return report(source, recorded, ending, *kept);
}

}  // namespace
}  // namespace record

const Command kRecordCommand = {.name = "record",
                                .help = "Run a program, and write its allocator calls as a trace",
                                .run = record::run,
                                .without_input = WithoutInput::has_none,
                                .simulates = false,
                                .options = record::kOptions,
                                .runs_program = true};

}  // namespace zonesim
