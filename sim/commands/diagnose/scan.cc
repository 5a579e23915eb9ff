// Undoes what mail, logs and terminals do to a line, and collects the zones.
#include "sim/commands/diagnose/scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/strings.h"
#include "sim/input/trace/log_prefix.h"
#include "sim/input/trace/numbers.h"
#include "sim/input/trace/trace_reader.h"

namespace zonesim::counters {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::string plain_text(std::string_view text) {
  // Tabs, no-break spaces, byte-order marks, and the entities of a web page's source.
  constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"\t", " "},          {"\xc2\xa0", " "}, {"\xe2\x80\xaf", " "}, {strings::kBom, ""},
      {"\xe2\x80\x8b", ""}, {"&nbsp;", " "},   {"&lt;", "<"},         {"&gt;", ">"}};
  std::string plain;
  while (!text.empty()) {
    const auto is_next = [&](const auto& spelling) { return text.starts_with(spelling.first); };
    const bool is_usual = text[0] >= ' ' && text[0] <= '~' && text[0] != '&';
    const auto* const spelling =
        is_usual ? std::end(kSpellings) : std::ranges::find_if(kSpellings, is_next);
    if (spelling != std::end(kSpellings)) {
      plain += spelling->second;
      text.remove_prefix(spelling->first.size());
    } else if (text.starts_with("\x1b[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1);
    } else {
      plain += text[0];
      text.remove_prefix(1);
    }
  }
  return plain;
}

// "host program[12]: " or "program: ", but not the name in "mbuf: 256, ..." or "- Name: pool".
std::string_view without_tag(std::string_view text) {
  const size_t colon = text.find(": ");
  if (colon == kNowhere) return text.ends_with("]:") ? std::string_view() : text;
  if (text.starts_with('-') || split_words(text.substr(0, colon)).size() > 3) return text;
  const std::string_view rest = strings::trim(text.substr(colon + 1));
  return contains(rest, ",") && is_digits(rest.substr(0, rest.find(','))) ? text : rest;
}

std::string_view without_quoting(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(">|` "), text.size()));
  return text.substr(0, text.find_last_not_of("|` \x1a") + 1);
}

}  // namespace

std::vector<Line> clean_lines(std::string_view text) {
  std::vector<Line> lines;
  for (uint64_t number = 1; !text.empty(); ++number) {
    const std::string_view rest = text;
    const std::string_view raw = strings::take_line(text);
    // A recorded terminal ends its lines with two carriage returns.
    if (rest.substr(raw.size()).starts_with("\r\r\n")) text.remove_prefix(2);
    const std::string plain = plain_text(raw);
    std::string_view line = without_quoting(plain);
    if (take_log_prefix(line).has_date) line = without_tag(line);
    if (!line.empty()) lines.push_back({number, std::string(line)});
  }
  return lines;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kNowhere;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }

Fields Fields::of_row(std::string_view keys, std::span<const std::string_view> cells,
                      uint64_t line) {
  Fields fields{.line = line};
  const std::vector<std::string_view> names = split_words(keys);
  for (size_t i = 0; i < cells.size(); ++i) fields.texts.emplace(names.at(i), cells[i]);
  return fields;
}

void Scan::add(Counters zone) {
  constexpr size_t kMaxZones = 65'536;
  if (zone.name.size() > kMaxZoneNameBytes) {
    refuse(zone.line, fmt::format("the name is {}; expected at most {} bytes", excerpt(zone.name),
                                  kMaxZoneNameBytes));
  }
  if (const uint64_t count = ++in_table_[zone.name]; count > 1) {
    zone.name += fmt::format(" #{}", count);
  }
  const auto [place, is_new] = places_.try_emplace({zone.source, zone.name}, places_.size());
  if (places_.size() > kMaxZones) refuse(zone.line, fmt::format("over {} zones", kMaxZones));
  if (is_new) snapshot_.zones.emplace_back();
  snapshot_.zones[place->second].push_back(std::move(zone));
}

std::optional<uint64_t> Scan::number(const Fields& fields, std::string_view key,
                                     uint64_t most) const {
  const auto found = fields.texts.find(key);
  if (found == fields.texts.end()) return std::nullopt;
  const std::string& text = found->second;
  const std::optional<uint64_t> value = is_digits(text) ? parse_whole(text) : std::nullopt;
  if (value && *value <= most) return value;
  refuse(fields.line, fmt::format("{}{} is {}; expected a whole number from 0 to {}", key,
                                  fields.name.empty() ? "" : " of " + excerpt(fields.name),
                                  excerpt(text), most));
}

void Scan::warn(uint64_t line, std::string_view cause) {
  constexpr size_t kMaxWarnings = 20;
  if (snapshot_.warnings.size() == kMaxWarnings) return;
  snapshot_.warnings.push_back(fmt::format("{}: line {}: {}", snapshot_.name, line, cause));
}

void Scan::refuse(uint64_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", snapshot_.name, line, cause));
}

}  // namespace zonesim::counters
