#include "sim/cli/answer.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <optional>

#include <unistd.h>

#include "sim/base/error.h"
#include "sim/base/output_file.h"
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
      return render_text(reply.document);
    case Format::json:
      return reply.json.is_null() ? "" : render_json(reply.json);
    case Format::csv:
      return render_csv(reply.rows);
    case Format::markdown: {
      // Markdown gets pasted elsewhere without standard error, so it carries the warnings itself.
      Document document = reply.document;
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

// Two outputs must not name one file, or the one that finishes last would replace the other.
void refuse_shared_outputs(const Invocation& invocation) {
  std::map<std::filesystem::path, std::string> flags;
  const auto add = [&](const std::string& flag, const std::string& name) {
    std::error_code ignored;  // opening the file reports it
    const auto path = weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
    const auto [first, is_new] = flags.emplace(path, flag);
    if (!is_new && !path.empty()) {
      throw OptionError(flag, "expected another file than that of --" + first->second);
    }
  };
  const auto& options = invocation.request.options;
  for (const char* flag : {"output", "chart", "save-trace"}) {
    if (options.contains(flag)) add(flag, options.at(flag).back());
  }
  if (invocation.page) add("html", *invocation.page);
  if (invocation.scenario.save_to) add("save-scenario", *invocation.scenario.save_to);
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

// Call this before the long work. It also refuses outputs that would overwrite the baseline, except
// the HTML page, which makes that check itself.
Json load_baseline(const Invocation& invocation, const std::string& path) {
  Json baseline = read_baseline(path, invocation.command->name);
  const std::string kept[] = {path};
  const OutputFile printed("-", kept);
  if (invocation.scenario.save_to) {
    std::error_code ignored;  // it need not exist
    if (std::filesystem::equivalent(*invocation.scenario.save_to, path, ignored))
      throw OptionError("save-scenario", "expected another file than that of --baseline");
  }
  return baseline;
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
  refuse_shared_outputs(invocation);
  std::optional<OutputFile> page;
  if (invocation.page) page.emplace(*invocation.page, invocation.request.files_read);
  const bool prints_page = page && page->is_standard_output();
  if (prints_page && invocation.format != Format::table) {
    throw OptionError("html", "expected a file, since standard output is taken by another format");
  }

  const Json baseline =
      invocation.baseline ? load_baseline(invocation, *invocation.baseline) : Json();
  Request request = invocation.request;
  request.prints_data = prints_page || invocation.format != Format::table;
  if (invocation.baseline && has_cold_lines(baseline)) ask_for_lines(*invocation.command, request);
  Reply reply = run_recorded(*invocation.command, request, invocation.scenario);
  std::vector<std::string> failures;
  if (invocation.baseline) {
    const BaselineChange change =
        change_from(baseline, reply.json, *invocation.baseline, invocation.max_regression);
    add_change(reply, change);
    failures = gate_failures(change);
  }
  // Repeat the doubts on standard error, unless a report on the terminal opens with them anyway.
  if (invocation.format != Format::table || isatty(STDOUT_FILENO) == 0) {
    for (const std::string& doubt : reply.doubts) complain("warning: " + doubt);
  }
  for (const std::string& warning : reply.warnings) complain("warning: " + warning);
  const auto print = [&] {
    if (!prints_page) print_output(render(reply, invocation.format));
  };
  // Neither output is lost because the other fails.
  try {
    if (page) {
      page->write(render_page(reply, invocation));
      page->commit();
    }
  } catch (const InputError&) {
    print();
    throw;
  }
  print();
  if (reply.interrupted) return Ending::interrupted;
  for (const std::string& failure : failures) complain(failure);
  return failures.empty() ? Ending::answered : Ending::regressed;
}

}  // namespace zonesim
