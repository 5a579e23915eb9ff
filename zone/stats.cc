#include <uzone/zone/stats.h>

#include <uzone/zone/text/printable.h>

#include <algorithm>
#include <array>

namespace uzone {

std::string format_stats(std::span<const ZoneStats> zones) {
  using std::to_string;
  using Row = std::array<std::string, 11>;
  std::vector<Row> rows = {{"ITEM", "SIZE", "LIMIT", "USED", "FREE", "REQ", "FAIL", "SLEEP", "PEAK",
                            "STRANDED", "XDOMAIN"}};
  for (const ZoneStats& zone : zones) {
    rows.push_back({internal::printable(zone.name), to_string(zone.size), to_string(zone.limit),
                    to_string(zone.used), to_string(zone.free),
                    zone.requests ? to_string(*zone.requests) : "-", to_string(zone.failures),
                    to_string(zone.sleeps), to_string(zone.peak), to_string(zone.stranded),
                    to_string(zone.cross_frees)});
  }

  std::array<size_t, std::tuple_size_v<Row>> widths = {};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const bool has_domains =
      std::ranges::any_of(zones, [](const ZoneStats& zone) { return zone.domains.size() > 1; });
  std::string text;
  for (const Row& row : rows) {
    text.append(row[0]).append(widths[0] - row[0].size(), ' ');
    for (size_t i = 1; i < row.size() - (has_domains ? 0 : 1); ++i) {
      text.append(2 + widths[i] - row[i].size(), ' ').append(row[i]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace uzone
