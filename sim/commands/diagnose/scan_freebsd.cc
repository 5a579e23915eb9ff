// FreeBSD's vmstat -z and netstat -m. The fields have the names that libxo gives them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/commands/diagnose/scan.h"
#include "sim/input/trace/trace_reader.h"

namespace zonesim::counters {
namespace {

// Old releases stop after fail, and then after sleep. The header is no guide: some print one title
// too few, or two as one word.
constexpr std::array kColumns = {"size",     "limit", "used",  "free",
                                 "requests", "fail",  "sleep", "xdomain"};
constexpr size_t kFewestColumns = 6;

struct Row {
  std::string name;
  std::vector<std::string_view> cells;
};

// "name: 1, 2". A name may hold anything, so it ends at the last colon.
std::optional<Row> split_row(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0) return std::nullopt;
  std::string_view numbers = text.substr(colon + 1);
  numbers = trimmed(numbers.substr(0, numbers.find_first_of("<#(*")));  // the writer's remark
  Row row{std::string(trimmed(text.substr(0, colon))), split_words(numbers, ",")};
  for (std::string_view& cell : row.cells) cell = trimmed(cell);
  if (!contains(numbers, ",") || row.cells.empty() || !is_digits(row.cells[0])) return std::nullopt;
  return row;
}

bool is_network_zone(std::string_view name) {
  return name == kMbufs || name.starts_with("mbuf_") || name.starts_with("NetGraph ");
}

// A mailer breaks a long row after one of its commas.
std::string unwrapped(Lines lines, size_t& at) {
  std::string text = lines[at].text;
  for (size_t joined = 0;
       joined < kColumns.size() && text.ends_with(',') && at + 1 < lines.size() &&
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

struct FieldReader {
  std::optional<uint64_t> total(std::string_view key) const {
    const auto found = fields.find(key);
    if (found == fields.end()) return std::nullopt;
    return scan.number(line, key, found->second, UINT64_MAX);
  }

  // The kernel sums the CPUs' counters as they run, so a difference can come out below zero.
  std::optional<uint64_t> items(std::string_view key) const {
    const std::optional<uint64_t> value = total(key);
    if (!value) return std::nullopt;
    if (*value < 0 - kMaxItems) return scan.number(line, key, fields.find(key)->second);
    scan.warn(line, fmt::format("{} has wrapped below zero, and is read as 0", key));
    return 0;
  }

  std::optional<uint64_t> limit(std::string_view key) const {
    const std::optional<uint64_t> value = total(key);
    return value > kMaxItems ? 0 : value;
  }

  const Fields& fields;
  uint64_t line;
  Scan& scan;
};

}  // namespace

void add_uma_zone(const std::string& name, const Fields& fields, uint64_t line, Scan& scan) {
  const FieldReader read{fields, line, scan};
  const std::optional<uint64_t> used = read.items("used");
  const std::optional<uint64_t> free = read.items("free");
  if (!used || !free) scan.refuse(line, fmt::format("{} lacks used or free", excerpt(name)));
  scan.add({.source = Source::vmstat,
            .name = name,
            .line = line,
            .item_size = read.items("size"),
            .limit = read.limit("limit"),
            .used = *used,
            .live = *used,
            .idle = *free,
            .requests = read.total("requests"),
            .failures = read.total("fail"),
            .sleeps = read.total("sleep")});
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
    const bool fits = cells >= kFewestColumns && cells <= kColumns.size();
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
    Fields fields;
    for (size_t i = 0; i < cells; ++i) fields[kColumns[i]] = row->cells[i];
    add_uma_zone(row->name, fields, line, scan);
    follows_table = true;
    width = cells;
  }
}

void add_mbuf_statistics(const Fields& fields, uint64_t line, Scan& scan) {
  const FieldReader read{fields, line, scan};
  scan.start_table();
  for (const NetstatZone& known : kNetstatZones) {
    const std::string stem(known.stem);
    Counters zone{.source = Source::netstat,
                  .name = std::string(known.name),
                  .line = line,
                  .item_size = known.item_size,
                  .limit = read.limit(known.limit),
                  .failures = read.total(stem + "-failures"),
                  .sleeps = read.total(stem + "-sleeps")};
    const std::optional<uint64_t> live = read.items(known.live);
    if (!live) {
      if (zone.has_failed()) {
        scan.warn(line,
                  zone.name + " has failed, but its 'in use' line is missing, so it is left out");
      }
      continue;
    }
    zone.used = zone.live = *live;
    zone.idle = read.items(known.idle).value_or(0);
    if (known.name == kMbufs || known.name == kClusters) {
      zone.in_cached_packets = std::min(zone.idle, read.items("packet-free").value_or(0));
    }
    scan.add(zone);
  }
}

void scan_netstat(Lines lines, Scan& scan) {
  Fields fields;
  uint64_t first_line = 0;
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
    if (fields.contains(keys[0])) add_mbuf_statistics(std::exchange(fields, {}), first_line, scan);
    if (fields.empty()) first_line = line.number;
    for (size_t i = 0; i < keys.size(); ++i) {
      scan.number(line.number, keys[i], values[i], UINT64_MAX);
      fields.emplace(keys[i], values[i]);
    }
  }
  add_mbuf_statistics(fields, first_line, scan);
}

}  // namespace zonesim::counters
