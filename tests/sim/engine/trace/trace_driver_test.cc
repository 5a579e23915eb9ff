// Which objects a trace's frees release.
#include "sim/engine/trace/trace_driver.h"

#include <criterion/criterion.h>

using namespace zonesim;

namespace {

using Numbers = std::vector<uintptr_t>;

// Hands out 1, 2, 3 and so on; adopted items are 101, 102 and so on.
struct Recorder {
  void* alloc(uint32_t, uint32_t) { return failing ? nullptr : reinterpret_cast<void*>(++last); }
  void free(uint32_t, uint32_t, void* item) { freed.push_back(reinterpret_cast<uintptr_t>(item)); }
  bool alloc_bulk(uint32_t cpu, uint32_t zone, std::span<void*> items) {
    for (void*& item : items) item = alloc(cpu, zone);
    return !failing;
  }
  void free_bulk(uint32_t cpu, uint32_t zone, std::span<void*> items) {
    for (void* item : items) free(cpu, zone, item);
  }
  void* adopt(uint32_t, uint32_t) { return reinterpret_cast<void*>(++last_adopted); }

  bool failing = false;
  uintptr_t last = 0;
  uintptr_t last_adopted = 100;
  Numbers freed;
};

TraceCall call(bool is_free, uint32_t count, std::optional<uint64_t> id, uint16_t zone) {
  return {0, id.value_or(0), count, 0, zone, is_free, count != 1, id.has_value()};
}
TraceCall get(uint32_t count, std::optional<uint64_t> id = {}, uint16_t zone = 0) {
  return call(false, count, id, zone);
}
TraceCall put(uint32_t count, std::optional<uint64_t> id = {}, uint16_t zone = 0) {
  return call(true, count, id, zone);
}

Numbers freed_by(const std::vector<TraceCall>& calls) {
  Recorder recorder;
  TraceDriver(recorder).play(calls);
  return recorder.freed;
}

}  // namespace

Test(trace_driver, frees_the_zones_oldest_without_an_id) {
  cr_assert(
      (freed_by({get(2), get(1, {}, 1), get(1), put(1, {}, 1), put(3)}) == Numbers{3, 1, 2, 4}));
}

Test(trace_driver, frees_by_id_and_by_age_in_one_trace) {
  cr_assert((freed_by({get(1, 7), get(2, 8), get(1, 9), put(1, 9), put(2), put(1, 8)}) ==
             Numbers{4, 1, 2, 3}));
}

Test(trace_driver, a_missed_free_shifts_no_later_pair) {
  cr_assert((freed_by({get(1, 7), get(1, 7), put(1, 7), get(1, 7), put(1, 7), put(1)}) ==
             Numbers{2, 3, 1}));
  cr_assert((freed_by({get(1, 7), get(1, 7), put(1), put(1, 7), put(1, 7)}) == Numbers{1, 2, 101}));
}

Test(trace_driver, adopts_what_was_allocated_before_the_trace) {
  cr_assert(
      (freed_by({get(1, 7), put(1, 8), put(3), put(1, 7)}) == Numbers{101, 1, 102, 103, 104}));
}

Test(trace_driver, leaves_out_the_free_of_a_failed_allocation) {
  Recorder recorder;
  TraceDriver driver(recorder);
  recorder.failing = true;
  driver.play(get(2));
  recorder.failing = false;
  driver.play(get(1));
  driver.play(put(3));
  cr_assert((recorder.freed == Numbers{1}));
}
