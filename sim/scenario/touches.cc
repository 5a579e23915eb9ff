#include "sim/scenario/touches.h"

#include <algorithm>

namespace zonesim {
namespace {

// rte_mbuf has two lines, and FreeBSD's mbuf reaches into a second with its packet header.
constexpr uint32_t kHeaderBytes = 2 * kCacheLineBytes;

void add_lines(std::vector<uint32_t>& lines, uint64_t start, uint64_t bytes, uint32_t item_size) {
  const uint64_t end = std::min<uint64_t>(start + bytes, item_size);
  for (uint64_t offset = start; offset < end; offset += kCacheLineBytes)
    lines.push_back(static_cast<uint32_t>(offset));
}

ItemTouches written_then_read(uint32_t bytes, uint32_t item_size) {
  ItemTouches touches;
  add_lines(touches.written_at_alloc, 0, bytes, item_size);
  touches.read_at_free = touches.written_at_alloc;
  return touches;
}

}  // namespace

ItemTouches touches_of(const Scenario& scenario, const ZoneSpec& zone) {
  if (zone.role == ZoneRole::item) return written_then_read(zone.size, zone.size);
  ItemTouches touches;
  const auto add_payload = [&](uint32_t start) {
    add_lines(touches.written_at_alloc, start, scenario.touch_bytes, zone.size);
    add_lines(touches.written_at_free, start, scenario.touch_bytes, zone.size);
  };
  if (zone.role == ZoneRole::cluster) {
    add_payload(0);
    return touches;
  }
  // Adding or stripping a header changes the lengths, which are in the first line.
  add_lines(touches.written_at_alloc, 0, kHeaderBytes, zone.size);
  add_lines(touches.written_at_free, 0, kCacheLineBytes, zone.size);
  add_lines(touches.read_at_free, kCacheLineBytes, kCacheLineBytes, zone.size);
  if (zone.data_offset != 0) add_payload(zone.data_offset);
  return touches;
}

ItemTouches touches_of(const Scenario& scenario, const TraceZone& zone) {
  return written_then_read(scenario.touch_bytes, zone.item_size);
}

}  // namespace zonesim
