// Calls as rows of CSV.
#include <fmt/core.h>

#include <iterator>

#include "sim/base/csv_field.h"
#include "sim/input/save/trace_writer.h"
#include "sim/input/trace/omissions.h"
#include "sim/input/trace/trace_reader.h"
#include "sim/input/trace/zone_names.h"

namespace zonesim {
namespace {

class CsvWriter final : public TraceWriter {
 public:
  CsvWriter(OutputFile& file, const std::vector<TraceZone>& zones) : file_(file) {
    DistinctNames names;  // two may differ only until they are escaped
    for (const TraceZone& zone : zones) {
      const std::string name = names.claim(spreadsheet_text(zone.name));
      zone_fields_.push_back(fmt::format("{},{}", csv_field(name), zone.item_size));
      if (name == zone.name || !warnings_.empty()) continue;
      warnings_.push_back(
          fmt::format("names that a terminal or a spreadsheet would act on are changed: {} is "
                      "written as {}",
                      excerpt(zone.name), excerpt(name)));
    }
    file_.write("time,cpu,zone,size,op,count,id,uncached\n");
  }

  void add(const TraceCall& call) override {
    constexpr uint64_t kSecondNs = 1'000'000'000;
    const char* const op = call.failed != 0 ? "fail" : call.is_free ? "free" : "alloc";
    row_.clear();
    const auto out = std::back_inserter(row_);
    fmt::format_to(out, "{}.{:09},{},{},{},", call.time_ns / kSecondNs, call.time_ns % kSecondNs,
                   call.cpu, zone_fields_.at(call.zone), op);
    if (call.is_bulk) fmt::format_to(out, "{}", call.count + call.failed);
    row_ += ',';
    if (call.has_id) fmt::format_to(out, "{:#x}", call.id);
    row_ += call.is_uncached ? ",1\n" : ",\n";
    file_.write(row_);
  }

  std::vector<std::string> finish(const TraceSummary& source) override {
    for (size_t cause = 0; cause < kLossCauses; ++cause) {
      if (source.lost[cause] == 0) continue;
      file_.write(
          fmt::format("{}{} {}\n", kLostComment, kLossWords[cause].key, source.lost[cause]));
    }
    if (source.is_cut_short) file_.write(fmt::format("{}\n", kCutShortComment));
    return warnings_;
  }

 private:
  OutputFile& file_;
  std::vector<std::string> zone_fields_;  // the name and the size
  std::vector<std::string> warnings_;
  std::string row_;
};

}  // namespace

std::unique_ptr<TraceWriter> make_csv_writer(OutputFile& file,
                                             const std::vector<TraceZone>& zones) {
  return std::make_unique<CsvWriter>(file, zones);
}

}  // namespace zonesim
