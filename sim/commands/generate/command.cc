// `zonesim generate`.
#include <fmt/core.h>

#include "sim/base/error.h"
#include "sim/base/outputs.h"
#include "sim/base/text.h"
#include "sim/base/units.h"
#include "sim/commands/commands.h"
#include "sim/commands/generate/generate.h"

namespace zonesim {
namespace {

constexpr uint64_t kDefaultPackets = 50'000;
constexpr uint64_t kMaxPackets = 1'000'000'000;
constexpr uint64_t kMinSnapLength = 14;       // an Ethernet header
constexpr uint64_t kMaxSnapLength = 262'144;  // the most that libpcap reads

constexpr CommandOption kOptions[] = {
    {"output,o", "FILE", "The pcap file to write, or - for standard output", true},
    {"packets", "N", "Packets to write [50000]"},
    {"snap-length", "BYTES", "The most to keep of each frame [65535]"},
};

constexpr std::string_view kWorkloadOptions[] = {"subscribers", "seed"};

const Workload& workload_of(const Scenario& scenario) {
  if (const Workload* const workload = find_workload(scenario.input)) return *workload;
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.emplace_back(workload.name);
  throw UsageError(unknown_word("workload", scenario.input, names));
}

Result describe(const Workload& workload, const std::string& path, uint64_t packets,
                uint64_t bytes) {
  Result result;
  result.add(Paragraph{fmt::format("Wrote {} of {} to {}: {}.", plural(packets, "packet"),
                                   workload.name, path, plural(bytes, "byte"))});
  Words flags;
  for (const auto& [option, text] : workload.defaults)
    flags.words.push_back(fmt::format("--{} {}", option, text));
  if (!flags.words.empty()) result.add(flags, Shown::always, "Replay it with");
  result.csv = {
      {{"workload", workload.name}, {"file", path}, {"packets", packets}, {"bytes", bytes}}};
  result.add_facts(result.csv.front());
  return result;
}

Result run_generate(const Request& request) {
  const Workload& workload = workload_of(request.scenario);
  const InputOptions& reading = request.scenario.reading;
  validate(reading);
  const GenerateOptions options{
      .subscribers = reading.subscribers,
      .packets = request.quantity("packets", Unit::count, 1, kMaxPackets).value_or(kDefaultPackets),
      .seed = reading.seed,
      .snap_length = static_cast<uint32_t>(
          request.quantity("snap-length", Unit::bytes, kMinSnapLength, kMaxSnapLength)
              .value_or(GenerateOptions().snap_length))};
  if (!request.options.contains("output"))
    throw UsageError("expected -o FILE, or -o - for standard output");

  const std::string& path = request.options.at("output").back();
  OutputFile& file = request.outputs->open_or_print(
      "output", path, {"a capture that zonesim generated", is_generated_capture});
  uint64_t size = 0;
  write_capture(workload, options, [&](std::string_view bytes) {
    file.write(bytes);
    file.check();
    size += bytes.size();
  });
  file.commit();
  return describe(workload, path, options.packets, size);
}

}  // namespace

const Command kGenerateCommand = {.name = "generate",
                                  .help = "Write a built-in workload as a capture",
                                  .run = run_generate,
                                  .simulates = false,
                                  .options = kOptions,
                                  .names = "a built-in workload, such as pppoe",
                                  .scenario_options = kWorkloadOptions};

}  // namespace zonesim
