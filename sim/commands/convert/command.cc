// `zonesim convert`.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/outputs.h"
#include "sim/base/text.h"
#include "sim/commands/commands.h"
#include "sim/input/save/trace_writer.h"
#include "sim/report/input.h"

namespace zonesim {
namespace {

constexpr CommandOption kOptions[] = {
    {"output,o", "FILE", "The trace to write, or - for standard output", true},
    {"to", "csv|compact", "Its format [csv for - and *.csv, else compact]"},
};

TraceFormat format_of(const Request& request, const std::string& path) {
  const TraceFormat by_name = format_for("output", path);
  if (!request.options.contains("to")) return by_name;
  const std::string& word = request.options.at("to").back();
  const std::string known[] = {"csv", "compact"};
  if (word != known[0] && word != known[1])
    throw OptionError("to", unknown_word("format", word, known));
  return word == known[0] ? TraceFormat::csv : TraceFormat::compact;
}

std::unique_ptr<Pass> open_trace(const Input& input, const std::string& name) {
  std::unique_ptr<Pass> pass = input.open({});
  if (pass->calls() != nullptr) return pass;
  throw UsageError(
      fmt::format("{} has packets, not allocator calls; 'zonesim replay {} --save-trace FILE' "
                  "writes the calls that a router would make for them",
                  name == "-" ? "standard input" : name, shell_word(name)));
}

Result describe(const InputSummary& input, const std::string& path, TraceFormat format) {
  const bool is_csv = format == TraceFormat::csv;
  Result result;
  result.add(Paragraph{fmt::format(
      "Wrote {} of {} to {}, as {}.", plural(input.trace.calls, "call"),
      plural(input.trace.zones.size(), "zone"), path, is_csv ? "CSV" : "a compact trace")});
  result.csv = {
      {{"file", path}, {"file_format", is_csv ? "csv" : "compact"}, {"calls", input.trace.calls}}};
  result.add_facts(result.csv.front());
  result.set("input", input_row(input));
  result.warnings = input.warnings;
  result.doubts = input.doubts;
  return result;
}

Result run_convert(const Request& request) {
  if (!request.options.contains("output"))
    throw UsageError("expected -o FILE, or -o - for standard output");
  const std::string& path = request.options.at("output").back();
  const TraceFormat format = format_of(request, path);
  OutputFile& file = request.outputs->open_or_print("output", path, kind_of_trace(format));

  // Read the trace twice, because its zones' item sizes are known only at its end. A bad trace is
  // thus found before anything is written.
  const std::string& given = request.scenario.input;
  const std::string name = hides_a_file(given) ? as_file_name(given) : given;
  const Input input(name, Passes::several);
  const InputSummary whole = drain(*open_trace(input, name));
  const std::unique_ptr<TraceWriter> writer = TraceWriter::make(format, file, whole.trace.zones);
  const std::unique_ptr<Pass> pass = open_trace(input, name);
  // Stop at the first pass's count, since a recording that is under way may have grown.
  for (uint64_t left = whole.trace.calls; left > 0;) {
    const std::span<const TraceCall> calls = pass->calls()->next();
    if (calls.empty()) throw InputError(whole.name + ": it shrank while it was being read");
    for (const TraceCall& call : calls.first(std::min<uint64_t>(calls.size(), left))) {
      writer->add(call);
      --left;
    }
    file.check();
  }

  Result result = describe(whole, path, format);
  for (std::string& warning : writer->finish(whole.trace))
    result.warnings.push_back(std::move(warning));
  file.commit();
  return result;
}

}  // namespace

const Command kConvertCommand = {.name = "convert",
                                 .help = "Write an allocation trace as CSV, or compactly",
                                 .run = run_convert,
                                 .simulates = false,
                                 .options = kOptions,
                                 .names = "an allocation trace, or - for standard input",
                                 .names_a_file = true};

}  // namespace zonesim
