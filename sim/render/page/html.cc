#include "sim/render/page/html.h"

#include <string_view>
#include <utility>

#include "sim/base/strings.h"
#include "sim/base/text.h"
#include "sim/render/page/canvas.h"

namespace zonesim {
namespace {

// Everything is escaped. The Content-Security-Policy is a second line of defence.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
)";

constexpr std::string_view kPageStyle = R"(
body{max-width:860px;margin:0 auto;padding:24px 16px;font:15px/1.5 system-ui,sans-serif;
background:var(--paper);color:var(--ink);overflow-wrap:anywhere}
h1{font-size:24px;line-height:1.25;margin:0}
h2{font-size:17px;margin:28px 0 8px}
header p{color:var(--faint);margin:4px 0 16px}
dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:2px 16px;margin:12px 0}
dt{color:var(--faint)}
dd{margin:0}
.verdict,.warning{background:var(--tint);border-left:4px solid var(--c0);padding:10px 16px}
.verdict{display:block;font-size:17px}
.verdict dt{font-size:13px;font-weight:600}
.verdict dd+dt{margin-top:8px}
.warning{border-color:var(--c1)}
.words{background:var(--tint);padding:8px 12px;margin:8px 0;font:13px/1.6 ui-monospace,monospace}
.words code{display:inline-block;font:inherit;margin-right:1ch}
.table{overflow-x:auto;margin:8px 0}
table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums;white-space:nowrap}
th,td{padding:3px 10px;text-align:right;border-bottom:1px solid var(--rule)}
th{color:var(--faint);font-weight:600;line-height:1.25;vertical-align:bottom}
th:first-child,td:first-child{padding-left:0}
.text{text-align:left}
tbody tr:hover{background:var(--tint)}
figure{margin:28px 0 12px;break-inside:avoid}
.chart{display:block;width:100%}
.narrow{display:none;max-width:460px}
@media (max-width:640px){.wide{display:none}.narrow{display:block}}
)";

std::string element(const std::string& tag, std::string_view text, const std::string& style = "") {
  const std::string attribute = style.empty() ? "" : " class=\"" + style + '"';
  return '<' + tag + attribute + '>' + escape_markup(text) + "</" + tag + '>';
}

std::string render(const Heading& heading) { return element("h2", heading.text) + '\n'; }

std::string render(const Paragraph& paragraph) { return element("p", paragraph.text) + '\n'; }

std::string render(const Facts& facts) {
  std::string out = facts.begins_with(kVerdictLabel)   ? "<dl class=\"verdict\">\n"
                    : facts.begins_with(kCautionLabel) ? "<dl class=\"warning\">\n"
                                                       : "<dl>\n";
  for (const auto& [label, text] : facts.facts) {
    out += element("dt", label) + element("dd", text) + '\n';
  }
  return out + "</dl>\n";
}

std::string render(const Words& words) {
  std::string out = "<p class=\"words\">\n";
  for (const std::string& word : words.words) out += element("code", word) + '\n';
  return out + "</p>\n";
}

std::string render(const TextTable& table) {
  const auto open_cell = [&](const std::string& tag, size_t column) {
    return '<' + tag + (table.columns[column].is_text ? " class=\"text\">" : ">");
  };
  std::string out = "<div class=\"table\"><table>\n<thead><tr>";
  for (size_t i = 0; i < table.columns.size(); ++i) {
    out += open_cell("th", i);
    const char* gap = "";
    for (const std::string_view line : strings::split(table.columns[i].title, '\n'))
      out += std::exchange(gap, " <br>") + escape_markup(line);
    out += "</th>";
  }
  out += "</tr></thead>\n<tbody>\n";
  for (const auto& row : table.rows) {
    out += "<tr>";
    for (size_t i = 0; i < table.columns.size(); ++i) {
      out += open_cell("td", i) + (i < row.size() ? escape_markup(row[i]) : "") + "</td>";
    }
    out += "</tr>\n";
  }
  return out + "</tbody></table></div>\n";
}

// Shrunk to a phone's width, a chart's text could not be read. So each is laid out twice.
template <class Chart>
std::string figure(const Chart& chart) {
  return "<figure>\n" + draw(chart, kWideChart).element("wide") +
         draw(chart, kNarrowChart).element("narrow") + "</figure>\n";
}

std::string render(const LineChart& chart) { return figure(chart); }
std::string render(const BarChart& chart) { return figure(chart); }
std::string render(const RatioChart& chart) { return figure(chart); }

}  // namespace

std::string render_html(const Document& document, const PageFrame& frame) {
  std::string verdict;
  std::string rest;
  for (const Block& block : document) {
    const Facts* const facts = std::get_if<Facts>(&block);
    (facts != nullptr && facts->is_answer() ? verdict : rest) +=
        std::visit([](const auto& part) { return render(part); }, block);
  }
  std::string out(kHead);
  out += element("title", frame.subtitle) + "\n<style>";
  out.append(kChartStyle).append(kPageStyle);
  out += "</style>\n</head>\n<body>\n<header>" + element("h1", frame.title) +
         element("p", frame.subtitle) + "</header>\n<main>\n" + verdict;
  for (const std::string& warning : frame.warnings) {
    out += element("p", "Warning: " + warning, "warning") + '\n';
  }
  return out + rest + "</main>\n</body>\n</html>\n";
}

FileKind kind_of_page() {
  return {"a web page", [](std::string_view start) {
            const auto opens_with = [&](std::string_view tag) {
              return folded(start.substr(0, tag.size())) == tag;
            };
            return opens_with("<!doctype html") || opens_with("<html");
          }};
}

}  // namespace zonesim
