#include "sim/cli/answer.h"

#include <algorithm>
#include <cstdio>

#include <unistd.h>

#include "sim/base/error.h"
#include "sim/base/outputs.h"
#include "sim/base/text.h"
#include "sim/cli/baseline/report.h"
#include "sim/cli/baseline/saved.h"
#include "sim/cli/baseline/words.h"
#include "sim/cli/version.h"
#include "sim/render/csv.h"
#include "sim/render/markdown.h"
#include "sim/render/page/html.h"
#include "sim/render/text.h"

namespace zonesim {
namespace {

std::string render(const Reply& reply, Format format) {
  switch (format) {
    case Format::table:
      return reply.brief ? render_screen(*reply.brief) : render_text(reply.document);
    case Format::json:
      return render_json(reply.json);
    case Format::csv:
      return render_csv(reply.rows);
    case Format::markdown: {
      // Markdown gets pasted elsewhere without standard error, so it carries the warnings itself.
      Document document = reply.brief.value_or(reply.document);
      for (const std::string& warning : reply.warnings) {
        document.emplace_back(Paragraph{"Warning: " + warning});
      }
      return render_markdown(document);
    }
  }
  return "";
}

std::string render_page(const Reply& reply, const Invocation& invocation) {
  const Command& command = *invocation.command;
  return render_html(reply.document, {.title = command.help,
                                      .subtitle = std::string("zonesim ") + command.name + " " +
                                                  invocation.request.scenario.input,
                                      .warnings = reply.warnings,
                                      .footer = std::string("Made by zonesim ") + version()});
}

bool has_cold_lines(const Json& result) {
  return std::ranges::any_of(result_rows(result), [](const ResultRow& row) {
    return number_at(*row.total, "/cold_lines").has_value();
  });
}

// Turns the cache model on. A command that has a flag for it goes by that flag, so set it too.
void ask_for_lines(const Command& command, Request& request) {
  request.scenario.models_lines = true;
  for (const CommandOption& option : command.options) {
    if (std::string_view(option.name) == "cache-model") request.options[option.name] = {"true"};
  }
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) complain("warning: " + warning);
}

// The files that a baseline was made from are kept too: it could not be made again without them.
std::vector<std::string> files_to_keep(const Invocation& invocation, const Json& baseline) {
  std::vector<std::string> files = invocation.inputs;
  for (const auto& input : value_at(baseline, "/scenario/input_bytes").items())
    files.push_back(input.key());
  return files;
}

Reply run_command(const Invocation& invocation, const Json& baseline, Outputs& outputs) try {
  Request request = invocation.request;
  request.outputs = &outputs;
  request.prints_data = invocation.format != Format::table || outputs.takes_standard_output();
  if (invocation.baseline && has_cold_lines(baseline)) ask_for_lines(*invocation.command, request);
  return run_recorded(*invocation.command, request, invocation.scenario);
} catch (const std::runtime_error&) {
  // What was passed over may be the cause.
  warn(invocation.scenario.doubts);
  warn(invocation.scenario.warnings);
  throw;
}

// No output is lost because another fails. A part of a result replaces no file.
void deliver(Reply& reply, Format format, Outputs& outputs) {
  // Repeat the doubts on standard error, unless a report on the terminal opens with them anyway.
  if (format != Format::table || outputs.takes_standard_output() || isatty(STDOUT_FILENO) == 0)
    warn(reply.doubts);
  warn(reply.warnings);
  if (reply.interrupted) {
    for (const std::string& path : outputs.abandon())
      complain("warning: " + path + " was not written, since the run was interrupted");
  } else {
    for (const std::string& failure : outputs.commit()) reply.failures.push_back(failure);
  }
  try {
    if (!outputs.takes_standard_output()) print_output(render(reply, format));
  } catch (const InputError& error) {
    reply.failures.emplace_back(error.what());
  }
}

}  // namespace

void complain(const std::string& message) {
  std::fprintf(stderr, "zonesim: %s\n", printable(message).c_str());
}

void print_output(const std::string& text) {
  OutputFile out("-");
  out.write(text);
  out.commit();
}

Ending answer(const Invocation& invocation) {
  const Json baseline =
      invocation.baseline ? read_baseline(*invocation.baseline, invocation.command->name) : Json();
  Outputs outputs(files_to_keep(invocation, baseline), invocation.format != Format::table);
  // A recorded program's words are only guessed to be inputs, and it shares standard output.
  if (!invocation.command->runs_program) outputs.check_standard_output();
  OutputFile* page = nullptr;
  if (invocation.page) page = &outputs.open_or_print("html", *invocation.page, kind_of_page());

  Reply reply = run_command(invocation, baseline, outputs);
  if (invocation.verbose || invocation.baseline) reply.brief.reset();
  std::vector<std::string> regressions;
  if (invocation.baseline) {
    const BaselineChange change =
        change_from(baseline, reply.json, *invocation.baseline, invocation.max_regression);
    add_change(reply, change);
    regressions = gate_failures(change);
  }
  if (page != nullptr) page->write(render_page(reply, invocation));
  deliver(reply, invocation.format, outputs);
  for (const std::string& failure : reply.failures) complain(failure);
  if (reply.interrupted) return Ending::interrupted;
  for (const std::string& regression : regressions) complain(regression);
  if (!reply.failures.empty()) return Ending::failed;
  return regressions.empty() ? Ending::answered : Ending::regressed;
}

}  // namespace zonesim
