// Which lines a stack touches, and which zones start full.
#include "sim/scenario/touches.h"

#include <criterion/criterion.h>

#include "sim/base/error.h"
#include "sim/scenario/options.h"
#include "sim/scenario/preallocation.h"

using namespace zonesim;

namespace {

using Offsets = std::vector<uint32_t>;

Scenario with(std::initializer_list<std::pair<const char*, const char*>> flags) {
  Scenario scenario;
  for (const auto& [name, text] : flags) set_option(scenario, name, text);
  return scenario;
}

ItemTouches touches(const Scenario& scenario, size_t zone) {
  return touches_of(scenario, zones_of(scenario.router).at(zone));
}

std::vector<uint64_t> preallocated(const Scenario& scenario) {
  std::vector<uint64_t> items;
  for (const ZoneSpec& zone : zones_of(scenario.router))
    items.push_back(scenario.preallocated(zone));
  return items;
}

}  // namespace

Test(touches, dpdk_has_two_header_lines_and_a_payload_behind_the_headroom) {
  const ItemTouches mbuf = touches(with({{"stack", "dpdk"}, {"touch", "65"}}), 0);
  cr_assert(mbuf.written_at_alloc == Offsets({0, 64, 256, 320}));
  cr_assert(mbuf.read_at_free == Offsets({64}) && mbuf.written_at_free == Offsets({0, 256, 320}));
  cr_assert(touches(with({{"stack", "dpdk"}, {"touch", "0"}}), 0).written_at_alloc.size() == 2);
}

Test(touches, stay_within_the_item) {
  const Scenario all = with({{"stack", "netgraph"}, {"touch", "4294967295"}});
  cr_assert(touches(all, kMbufZone).written_at_alloc == Offsets({0, 64}));
  cr_assert(touches(all, kClusterZone).written_at_alloc.size() == 2048 / 64);
  cr_assert(touches(all, kItemZone).written_at_alloc == Offsets({0, 64}));
  cr_assert(touches_of(all, TraceZone{"a", 129}).read_at_free == Offsets({0, 64, 128}));
}

Test(preallocation, the_closer_name_wins_in_any_order) {
  using Items = std::vector<uint64_t>;
  const Scenario netgraph =
      with({{"stack", "netgraph"}, {"preallocate", "nmbclusters=7"}, {"preallocate", "2k"}});
  cr_assert(preallocated(netgraph) == Items({2000, 7, 0}));
  cr_assert(preallocated(with({{"stack", "dpdk"},
                               {"ports", "2"},
                               {"pools", "port"},
                               {"preallocate", "mbuf_p1=3"},
                               {"preallocate", "mbuf=2"},
                               {"preallocate", "1"}})) == Items({2, 3}));
  const Scenario trace = with({{"preallocate", "a=b=0"}, {"preallocate", "5"}});
  cr_assert(trace.preallocated(TraceZone{"a=b", 8}) == 0);
  cr_assert(trace.preallocated(TraceZone{"c", 8}) == 5);
  cr_assert(preallocation_texts(trace) == std::vector<std::string>({"a=b=0", "5"}));
}

Test(preallocation, refuses_nonsense_and_more_than_the_limit) {
  for (const char* text : {"", "=5", "mbuf", "mbuf=", "-1", "5G"})
    cr_assert_throw(with({{"preallocate", text}}), OptionError);
  const TraceZone zone{"a", 8};
  check_preallocation(with({{"preallocate", "5"}, {"limit", "a=5"}}), zone);
  cr_assert_throw(check_preallocation(with({{"preallocate", "6"}, {"limit", "a=5"}}), zone),
                  OptionError);
}
