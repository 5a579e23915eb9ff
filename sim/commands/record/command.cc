// `zonesim record`.
#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/commands/commands.h"
#include "sim/commands/record/dpdk.h"
#include "sim/commands/record/recorders.h"
#include "sim/commands/record/report.h"
#include "sim/commands/record/staging.h"
#include "sim/input/save/trace_writer.h"
#include "sim/input/workload/workload.h"

namespace zonesim {
namespace record {
namespace {

constexpr uint64_t kLeastCap = 4096;
constexpr uint64_t kMostCap = 1'000'000'000'000'000;

constexpr CommandOption kOptions[] = {
    {"output,o", "FILE", "The trace to write"},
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

bool has_calls(const std::filesystem::path& file) {
  try {
    return !Input(file, Passes::one).open({})->calls()->next().empty();
  } catch (const InputError&) {
    return true;  // it is kept, and reading it again says what is wrong under its real name
  }
}

Reply run(const Request& request) {
  const std::string output = output_of(request);
  Job job = {.program = request.program,
             .folder = {},
             .max_bytes = request.quantity("max-size", Unit::bytes, kLeastCap, kMostCap),
             .output = request.prints_data ? STDERR_FILENO : STDOUT_FILENO};
  const Source source = prepare(request, job.program);
  const bool is_kernel = source == Source::kernel;
  Outcome outcome = {.source = source, .program = is_kernel ? "perf" : job.program[0], .exit = {}};
  {
    Arguments kept = job.program;
    if (!kept.empty()) kept.push_back(find_program(kept[0]).value_or(""));
    Staging staging(output, kept);
    job.folder = staging.folder();
    const Catch caught = is_kernel ? record_kernel(job) : record_processes(job);
    outcome.exit = caught.exit;
    outcome.warnings = caught.warnings;
    for (const std::filesystem::path& file : caught.files) {
      if (!has_calls(file)) continue;
      const std::string suffix = outcome.files.empty() ? "" : "." + file.filename().string();
      outcome.files.push_back(staging.keep(file, suffix));
    }
  }
  if (outcome.files.empty()) throw InputError(why_nothing(outcome));
  const std::string path = (find_workload(output) != nullptr ? "./" : "") + output;
  return report(outcome, drain(*Input(path, Passes::one).open({})));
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
