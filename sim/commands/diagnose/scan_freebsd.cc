// FreeBSD's vmstat -z and netstat -m. The fields have the names that libxo gives them.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/base/strings.h"
#include "sim/commands/diagnose/scan.h"
#include "sim/input/trace/trace_reader.h"

namespace zonesim::counters {
namespace {

// Old releases stop after fail, and then after sleep. The header is no guide: some print one title
// too few, or two as one word.
constexpr std::string_view kColumns = "size limit used free requests fail sleep xdomain";
constexpr size_t kFewestColumns = 6;
constexpr size_t kMostColumns = 8;

struct Row {
  std::string name;
  std::vector<std::string_view> cells;
};

// "name: 1, 2". A name may hold anything, so it ends at the last colon.
std::optional<Row> split_row(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0) return std::nullopt;
  std::string_view numbers = text.substr(colon + 1);
  numbers = strings::trim(numbers.substr(0, numbers.find_first_of("<#(*")));  // the writer's remark
  Row row{std::string(strings::trim(text.substr(0, colon))), split_words(numbers, ",")};
  for (std::string_view& cell : row.cells) cell = strings::trim(cell);
  if (!contains(numbers, ",") || row.cells.empty() || !is_digits(row.cells[0])) return std::nullopt;
  return row;
}

bool is_network_zone(std::string_view name) {
  return name == kMbufs || name.starts_with("mbuf_") || name.starts_with("NetGraph ");
}

// A mailer breaks a long row after one of its commas.
std::string unwrapped(Lines lines, size_t& at) {
  std::string text = lines[at].text;
  for (size_t joined = 0; joined < kMostColumns && text.ends_with(',') && at + 1 < lines.size() &&
                          lines[at + 1].text.find_first_not_of("0123456789, ") == std::string::npos;
       ++joined) {
    text += lines[++at].text;
  }
  return text;
}

struct NetstatLine {
  std::string_view words;
  std::string_view fields;
};

// The first that matches is meant.
constexpr NetstatLine kNetstatLines[] = {
    {"mbufs in use", "mbuf-current mbuf-cache mbuf-total"},
    {"mbuf clusters in use", "cluster-current cluster-cache cluster-total cluster-max"},
    {"mbuf+clusters out of packet", "packet-count packet-free"},
    {"(page size) jumbo clusters in use", "jumbo-count jumbo-cache jumbo-total jumbo-max"},
    {"9k jumbo clusters in use", "jumbo9-count jumbo9-cache jumbo9-total jumbo9-max"},
    {"16k jumbo clusters in use", "jumbo16-count jumbo16-cache jumbo16-total jumbo16-limit"},
    {"requests for mbufs denied", "mbuf-failures cluster-failures packet-failures"},
    {"requests for mbufs delayed", "mbuf-sleeps cluster-sleeps packet-sleeps"},
    {"requests for jumbo clusters denied", "jumbop-failures jumbo9-failures jumbo16-failures"},
    {"requests for jumbo clusters delayed", "jumbop-sleeps jumbo9-sleeps jumbo16-sleeps"}};

struct NetstatZone {
  std::string_view name;
  uint64_t item_size;
  const char* live;
  const char* idle;
  const char* limit;
  std::string_view stem;  // of its failures and sleeps
};

constexpr NetstatZone kNetstatZones[] = {
    {kMbufs, 256, "mbuf-current", "mbuf-cache", "", "mbuf"},
    {kClusters, 2048, "cluster-current", "cluster-cache", "cluster-max", "cluster"},
    {kPackets, 256, "packet-count", "packet-free", "", "packet"},
    {"mbuf_jumbo_page", 4096, "jumbo-count", "jumbo-cache", "jumbo-max", "jumbop"},
    {"mbuf_jumbo_9k", 9216, "jumbo9-count", "jumbo9-cache", "jumbo9-max", "jumbo9"},
    {"mbuf_jumbo_16k", 16384, "jumbo16-count", "jumbo16-cache", "jumbo16-limit", "jumbo16"}};

// The kernel sums the CPUs' counters as they run, so a difference can come out below zero.
std::optional<uint64_t> items(const Fields& fields, std::string_view key, Scan& scan) {
  if (scan.total(fields, key) < 0 - kMaxItems) return scan.number(fields, key);
  scan.warn(fields.line, fmt::format("{} has wrapped below zero, and is read as 0", key));
  return 0;
}

}  // namespace

void add_uma_zone(const Fields& fields, Scan& scan) {
  const std::optional<uint64_t> used = items(fields, "used", scan);
  const std::optional<uint64_t> free = items(fields, "free", scan);
  if (!used || !free) scan.refuse(fields.line, excerpt(fields.name) + " lacks used or free");
  scan.add({.source = Source::vmstat,
            .name = fields.name,
            .line = fields.line,
            .item_size = items(fields, "size", scan),
            .limit = scan.limit(fields, "limit"),
            .used = *used,
            .live = *used,
            .idle = *free,
            .requests = scan.total(fields, "requests"),
            .failures = scan.total(fields, "fail"),
            .sleeps = scan.total(fields, "sleep")});
}

void scan_vmstat(Lines lines, Scan& scan) {
  bool has_header = false;
  bool follows_table = false;  // the line before was the header or a row
  size_t width = 0;            // of the row before
  for (size_t at = 0; at < lines.size(); ++at) {
    const uint64_t line = lines[at].number;
    const std::string text = unwrapped(lines, at);
    if (text.starts_with("ITEM") && contains(text, "LIMIT")) {
      scan.start_table();
      has_header = follows_table = true;
      width = 0;
      continue;
    }
    const std::optional<Row> row = split_row(text);
    const size_t cells = row ? row->cells.size() : 0;
    const bool fits = cells >= kFewestColumns && cells <= kMostColumns;
    if (!row || !(follows_table || is_network_zone(row->name) ||
                  (fits && row->cells[0] != "0" && std::ranges::all_of(row->cells, is_digits)))) {
      if (contains(text, "vmstat")) has_header = false;
      if (!has_header) scan.start_table();
      follows_table = false;
      width = 0;
      continue;
    }
    if (!fits || (width != 0 && cells != width)) {
      scan.refuse(
          line,
          fmt::format("{} has {} numbers, and vmstat -z prints {}; is the row cut, or "
                      "are there thousands separators?",
                      excerpt(row->name), cells, width != 0 ? std::to_string(width) : "6 to 8"));
    }
    // A repeated name may be another jail's zone. But jails share the network zones, so a second
    // row for one of those starts a new table.
    if (is_network_zone(row->name) && scan.is_in_table(row->name)) scan.start_table();
    Fields fields = Fields::of_row(kColumns, row->cells, line);
    fields.name = row->name;
    add_uma_zone(fields, scan);
    follows_table = true;
    width = cells;
  }
}

void add_mbuf_statistics(const Fields& fields, Scan& scan) {
  scan.start_table();
  for (const NetstatZone& known : kNetstatZones) {
    const std::string stem(known.stem);
    Counters zone{.source = Source::netstat,
                  .name = std::string(known.name),
                  .line = fields.line,
                  .item_size = known.item_size,
                  .limit = scan.limit(fields, known.limit),
                  .failures = scan.total(fields, stem + "-failures"),
                  .sleeps = scan.total(fields, stem + "-sleeps")};
    const std::optional<uint64_t> live = items(fields, known.live, scan);
    if (!live) {
      if (zone.has_failed()) {
        scan.warn(fields.line,
                  zone.name + " has failed, but its 'in use' line is missing, so it is left out");
      }
      continue;
    }
    zone.used = zone.live = *live;
    zone.idle = items(fields, known.idle, scan).value_or(0);
    if (known.name == kMbufs || known.name == kClusters) {
      zone.in_cached_packets = std::min(zone.idle, items(fields, "packet-free", scan).value_or(0));
    }
    scan.add(zone);
  }
}

void scan_netstat(Lines lines, Scan& scan) {
  Fields fields;
  for (const Line& line : lines) {
    const auto is_meant = [&](const NetstatLine& one) { return contains(line.text, one.words); };
    const NetstatLine* const known = std::ranges::find_if(kNetstatLines, is_meant);
    if (known == std::end(kNetstatLines)) continue;
    const std::string_view text = line.text;
    const std::string_view numbers = text.substr(0, text.find(' '));
    if (!contains(numbers, "/") || !is_digits(numbers.substr(0, 1))) continue;
    const std::vector<std::string_view> values = split_words(numbers, "/");
    const std::vector<std::string_view> keys = split_words(known->fields);
    if (values.size() != keys.size()) {
      scan.refuse(line.number, fmt::format("{} has {} numbers, and netstat -m prints {} there",
                                           excerpt(numbers), values.size(), keys.size()));
    }
    if (fields.has(keys[0])) add_mbuf_statistics(std::exchange(fields, {}), scan);
    if (fields.line == 0) fields.line = line.number;
    Fields row = Fields::of_row(known->fields, values, line.number);
    for (const std::string_view key : keys) scan.total(row, key);  // so that an error has its line
    fields.texts.merge(row.texts);
  }
  add_mbuf_statistics(fields, scan);
}

}  // namespace zonesim::counters
