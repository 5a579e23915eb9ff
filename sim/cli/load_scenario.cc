// Gives the parser the settings that no flag overrides.
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/cli/scenario_use.h"
#include "sim/input/workload/workload.h"
#include "sim/scenario/options.h"

namespace zonesim {
namespace {

using Names = std::vector<std::string>;

bool has(const Names& names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Whether a flag overrides this setting of a scenario file. A new input also overrides the file's
// rotated captures ("then"), and any output format overrides any other.
bool is_overridden(const OptionParser& parser, const std::string& name) {
  Names rivals = {"json", "csv", "markdown"};
  if (!has(rivals, name)) rivals = {name};
  if (name == "then") rivals.emplace_back("input");
  return std::any_of(rivals.begin(), rivals.end(), [&](const std::string& rival) {
    return has(parser.taken, rival) && parser.is_given(rival);
  });
}

// A scenario or a result may come from anyone, so it cannot make zonesim run code.
void refuse_plugins(const std::vector<OptionUse>& settings) {
  std::string place;
  std::string flags;
  for (const OptionUse& setting : settings) {
    if (setting.name != "plugin") continue;
    if (flags.empty()) place = setting.place;
    flags += " --plugin " + shell_word(setting.text);
  }
  if (flags.empty()) return;
  throw UsageError(place + ": a plug-in is code, so only a flag loads one. If you trust it, add" +
                   flags);
}

void give_settings(const OptionParser& parser, const std::string& path, ScenarioUse& use) {
  constexpr size_t kMaxSettings = 8192;
  use.loaded = parse_scenario(read_stored(path, "scenario"), path);
  std::vector<OptionUse>& settings = use.loaded.settings;
  if (settings.size() > kMaxSettings)
    throw InputError(fmt::format("{}: has over {} settings", path, kMaxSettings));
  Names left_out;
  for (const OptionUse& setting : settings) {
    if (setting.name == "scenario" || setting.name == "save-scenario" || setting.name == "help")
      throw UsageError(fmt::format("{}: --{} can only be a flag", setting.place, setting.name));
    if (!has(parser.known, setting.name))
      throw UsageError(setting.place + ": " + unknown_word("option", setting.name, parser.known));
    if (!has(parser.taken, setting.name) && !has(left_out, setting.name))
      left_out.push_back(setting.name);
  }
  if (!left_out.empty()) {
    use.warnings.push_back(
        fmt::format("{}: this command has no use for {}", path, list_words(left_out, "or")));
  }
  std::erase_if(settings, [&](const OptionUse& setting) {
    return has(left_out, setting.name) || is_overridden(parser, setting.name);
  });
  refuse_plugins(settings);
  for (const OptionUse& setting : settings) {
    try {
      parser.give(setting.name, setting.text);
    } catch (const UsageError& error) {
      throw UsageError(setting.place + ": " + error.what());
    }
  }
}

}  // namespace

std::string read_stored(const std::string& path, const char* what) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  char block[4096];
  while (file != nullptr && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (text.size() > kMaxResultBytes)
      throw InputError(path + ": is over 64 MiB; expected a scenario file or a --json result");
  }
  if (file == nullptr || std::ferror(file.get()) != 0)
    throw InputError(fmt::format("{}: cannot read the {}: {}", path, what, std::strerror(errno)));
  return text;
}

void load_scenario(const OptionParser& parser, const Command& command, Request& request,
                   ScenarioUse& use) {
  use.taken = parser.taken;
  if (use.load_from) give_settings(parser, *use.load_from, use);
  if (command.without_input == WithoutInput::has_none && !parser.is_given("input"))
    request.scenario.input.clear();
  if (command.without_input == WithoutInput::refuses && !parser.is_given("input")) {
    throw UsageError(command.names != nullptr ? std::string("expected ") + command.names
                                              : "INPUT is required");
  }

  const Workload* const workload = find_workload(request.scenario.input);
  if (workload == nullptr) return;
  for (const auto& [option, text] : workload->defaults) {
    if (option == "stack" && request.scenario.router.driver != Driver::none) continue;
    // If a sweep was given a list for this option, the workload's default still sets the reference
    // value.
    const std::string name(option);
    if (!has(parser.taken, name) || !parser.is_given(name) || request.options.contains(name))
      set_option(request.scenario, name, text);
  }
  // In a sweep, each driver of a list must be free to replace the workload's stack with its own.
  if (command.take_option != nullptr && !parser.is_given("stack"))
    request.scenario.router.given.stack = false;
}

}  // namespace zonesim
