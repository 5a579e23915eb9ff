// `zonesim record`.
#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/commands/commands.h"
#include "sim/commands/record/dpdk.h"
#include "sim/commands/record/keep.h"
#include "sim/commands/record/recorders.h"
#include "sim/commands/record/report.h"
#include "sim/commands/record/staging.h"
#include "sim/input/save/trace_writer.h"

namespace zonesim {
namespace record {
namespace {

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

Reply run(const Request& request) {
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
  const Catch caught = is_kernel ? record_kernel(job) : record_processes(job);
  Outcome outcome = {.source = source,
                     .program = is_kernel ? "perf" : job.program[0],
                     .exit = caught.exit,
                     .warnings = caught.warnings};
  const InputSummary trace = keep_recordings(caught, staging, file, *request.outputs, outcome);
  return report(outcome, trace);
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
