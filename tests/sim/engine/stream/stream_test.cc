// What a stream holds: which items a trace's frees release, and where the router's items are.
#include "sim/engine/stream/stream.h"

#include <criterion/criterion.h>

#include <map>
#include <set>

#include "sim/scenario/options.h"
#include "tests/sim/engine/fixed_inputs.h"

namespace zonesim {
namespace {

using Numbers = std::vector<int>;

TraceCall traced(bool frees, uint32_t count, std::optional<uint64_t> id, uint16_t zone) {
  return {0, id.value_or(0), count, 0, zone, frees, count != 1, id.has_value()};
}
TraceCall get(uint32_t count, std::optional<uint64_t> id = {}, uint16_t zone = 0) {
  return traced(false, count, id, zone);
}
TraceCall put(uint32_t count, std::optional<uint64_t> id = {}, uint16_t zone = 0) {
  return traced(true, count, id, zone);
}

template <class Visit>
void for_each_call(Pass& pass, const Scenario& scenario, Visit visit) {
  emit_calls(pass, scenario, Delivery::full_batches, [&](const CallBatch& batch) {
    for (size_t i = 0; i < batch.calls.size(); ++i)
      visit(batch.calls[i], batch.handles_of(batch.calls[i]), batch.moments[i]);
    return Receipt::served;
  });
}

// Allocated items are numbered 1, 2, 3 and so on, and adopted ones 101, 102 and so on.
Numbers freed_by(std::vector<TraceCall> calls) {
  FixedTrace trace;
  trace.zone_list.resize(2);
  trace.rows = std::move(calls);
  std::map<Handle, int> numbers;
  int allocated = 0;
  int adopted = 100;
  Numbers freed;
  for_each_call(trace, {}, [&](const Call& call, std::span<const Handle> handles, const Moment&) {
    for (const Handle handle : handles) {
      if (is_free(call.op)) {
        freed.push_back(numbers.at(handle));
      } else {
        numbers[handle] = ++(call.op == CallOp::adopt ? adopted : allocated);
      }
    }
  });
  return freed;
}

Test(stream, a_trace_frees_the_zones_oldest_without_an_id) {
  cr_assert(
      (freed_by({get(2), get(1, {}, 1), get(1), put(1, {}, 1), put(3)}) == Numbers{3, 1, 2, 4}));
}

Test(stream, a_trace_frees_by_id_and_by_age) {
  cr_assert((freed_by({get(1, 7), get(2, 8), get(1, 9), put(1, 9), put(2), put(1, 8)}) ==
             Numbers{4, 1, 2, 3}));
}

Test(stream, a_missed_free_shifts_no_later_pair) {
  cr_assert((freed_by({get(1, 7), get(1, 7), put(1, 7), get(1, 7), put(1, 7), put(1)}) ==
             Numbers{2, 3, 1}));
  cr_assert((freed_by({get(1, 7), get(1, 7), put(1), put(1, 7), put(1, 7)}) == Numbers{1, 2, 101}));
}

Test(stream, adopts_what_was_allocated_before_the_trace) {
  cr_assert(
      (freed_by({get(1, 7), put(1, 8), put(3), put(1, 7)}) == Numbers{101, 1, 102, 103, 104}));
}

// Two ports on one CPU, with rings of 256. The packets come one a microsecond, from time 0.
Test(stream, marks_the_fill_and_the_warm_up_and_says_where_the_items_are) {
  Scenario scenario;
  for (const auto& [option, text] :
       {std::pair{"driver", "virtio"}, {"cpus", "1"}, {"rx-ring", "256"}, {"warm-up", "30us"}})
    set_option(scenario, option, text);
  SteadyPackets packets(100'000);
  std::set<Handle> live;
  Handle highest = 0;
  std::vector<CallOp> marks;
  for_each_call(packets, scenario, [&](const Call& call, auto handles, const Moment& moment) {
    for (const Handle handle : handles) {
      cr_assert(is_free(call.op) ? live.erase(handle) == 1 : live.insert(handle).second);
      highest = std::max(highest, handle);
    }
    if (is_mark(call.op) && call.op != CallOp::pause) marks.push_back(call.op);
    if (call.op == CallOp::rings_filled) cr_assert(live.size() == 512 && moment.event == 0);
    if (call.op != CallOp::warmed_up) return;
    // virtio frees nothing until its TX ring is nearly full.
    cr_assert(moment.time_ns == 30'000 && moment.event == 30);
    cr_assert(moment.places.rx_rings == 512 && moment.places.tx_rings == 30);
  });
  cr_assert((marks == std::vector{CallOp::zone_opens, CallOp::rings_filled, CallOp::warmed_up}));
  // Handles are used again, so there are no more than fit in the rings, the queues and one burst.
  cr_assert_lt(highest, 512 + 1024 + 16 * 256 + 32);
}

}  // namespace
}  // namespace zonesim
