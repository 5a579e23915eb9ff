// Limits and advice on several NUMA domains, against the counted engine at each limit.
#include <criterion/criterion.h>

#include "sim/base/random.h"
#include "sim/commands/size/sizing.h"
#include "sim/engine/counted/counted.h"
#include "sim/scenario/policy_list.h"
#include "tests/sim/support/fixtures.h"

using namespace zonesim;

namespace {

constexpr Margins kNoMargins = {.seeds = 1, .headroom = 0};

std::vector<std::string> policies_for_domains() {
  std::vector<std::string> policies = {"freebsd-14:size=3", "freebsd-14:recover=on",
                                       "freebsd-14:size=2,slot=cpu", "uma:cross=on,slot=global",
                                       "adaptive:cross=on,recover=off"};
  for (const uzone::internal::PolicyInfo& info : known_policies()) {
    if (info.traits.name != info.rule) continue;
    for (const char* cross : {":cross=on", ":cross=off"})
      policies.push_back(std::string(info.rule) + cross);
  }
  return policies;
}

// Something fails at one less than each min_limit, and nothing from there to well above.
void scan_limits(const std::string& bytes, Scenario scenario) {
  constexpr uint64_t kBeyond = 30;
  const fixtures::TemporaryFile file(bytes);
  const Input input(file.path(), Passes::several);
  scenario.policies = policies_for_domains();
  const Sizing sizing = size_zones(input, scenario, kNoMargins);
  for (size_t i = 0; i < sizing.sizes.size(); ++i) {
    const PolicyResult& unlimited = sizing.run.results[i];
    const char* const policy = unlimited.policy.text.c_str();
    scenario.policies = {policy};
    for (size_t zone = 0; zone < sizing.sizes[i].size(); ++zone) {
      const ZoneSize& size = sizing.sizes[i][zone];
      const uint64_t least = size.min_limit.value();
      cr_assert_leq(least, size.worst_case.items(), "%s", policy);
      for (uint64_t limit = std::max<uint64_t>(least, 2) - 1; limit <= least + kBeyond; ++limit) {
        scenario.limits = {{unlimited.zones[zone].name, limit}};
        const bool failed = run_counted(input, scenario).results[0].total().failures != 0;
        cr_assert_eq(failed, limit < least, "%s at %lu, for %lu", policy, limit, least);
      }
    }
  }
}

uint64_t total_after(const ZoneSize& size, const std::string& key) {
  return std::ranges::find(size.recommended.steps, key, &Recommendation::Step::key)->total;
}

}  // namespace

Test(size_with_domains, agrees_with_a_scan_of_traces) {
  Random random(4);
  for (uint32_t round = 0; round < 6; ++round) {
    std::string csv = "cpu,op,count\n3,alloc,\n";
    for (int step = 0; step < 50; ++step) {
      const std::string cpu = std::to_string(random.below(4));
      const std::string call = cpu + (random.below(2) != 0 ? ",alloc," : ",free,");
      const uint64_t kind = random.below(4);
      const uint64_t count = random.between(1, 9);
      if (kind == 0) csv += call + std::to_string(count) + "\n";
      for (uint64_t i = 0; i < count && kind == 1; ++i)
        csv.append(cpu).append(",alloc,\n").append(cpu).append(",free,\n");
      for (uint64_t i = 0; i < count && kind > 1; ++i) csv.append(call).append("\n");
    }
    Scenario scenario;
    scenario.router.domains = 2 + round % 2;
    scenario.capacity = random.between(6, 14);
    if (round == 0) scenario.preallocations = {{"", 5}};
    scan_limits(csv, scenario);
  }
}

Test(size_with_domains, agrees_with_a_scan_of_the_router) {
  Random random(5);
  std::vector<fixtures::Record> records;
  for (uint64_t ns = 0; records.size() < 120; ns += random.between(1, 900))
    records.push_back({ns, fixtures::session_frame(random.between(1, 6), random.below(2) != 0)});
  for (const Platform* stack : {&kNetgraph, &kDpdk}) {
    Scenario scenario;
    scenario.capacity = 9;
    scenario.router = {.platform = stack,
                       .rx_ring = 16,
                       .tx_ring = 16,
                       .burst = 4,
                       .rx_refill = 4,
                       .tx_free = 3,
                       .shaper_burst_bytes = 1000,
                       .queue = 5,
                       .domains = 2};
    scan_limits(fixtures::pcap(records), scenario);
  }
}

// Each domain in turn has 4,000 live. FreeBSD keeps the first 4,000 for domain 0, where the library
// lends all but the 20 that CPU 0 has cached. The advice must do for FreeBSD whatever was
// simulated.
Test(size_with_domains, covers_the_busiest_moment_of_each) {
  const fixtures::TemporaryFile file(
      "cpu,op,count\n0,alloc,4000\n0,free,4000\n1,alloc,4000\n1,free,4000\n");
  Scenario scenario;
  scenario.router.domains = 2;
  scenario.policies = {"uma:size=10", "freebsd-14:size=10"};
  const Input input(file.path(), Passes::several);
  const Sizing both = size_zones(input, scenario, kNoMargins);
  cr_assert(both.sizes[0][0].min_limit == 4020u && both.sizes[1][0].min_limit == 8000u);
  scenario.policies = {"adaptive"};
  const Sizing usual = size_zones(input, scenario, kNoMargins);
  cr_assert(usual.sizes[0][0].min_limit == 4000u);
  cr_assert_eq(total_after(usual.sizes[0][0], "domains"), 8000 + 2 * 3 * 254);
}

// Four lcores with rings of 1,024, and 512 cached each. Socket 0 has ports 0 and 1, whose frames
// leave by port 2; socket 2 has that port, whose frames leave by both.
Test(size_with_domains, advises_a_pool_for_each_socket_with_a_nic) {
  Scenario scenario;
  scenario.input = "";
  scenario.policies = {"adaptive"};
  scenario.router = {.platform = &kDpdk,
                     .ports = 3,
                     .tx_ring = 256,
                     .shaper_down_bps = 0,
                     .shaper_up_bps = 0,
                     .domains = 3,
                     .nic_domains = {0, 0, 2}};
  const Sizing sizing = size_from_configuration(scenario);
  cr_assert_eq(total_after(sizing.sizes[0][0], "caches"), 8 * 1024 + 4 * 256 + 4 * 32 + 4 * 512);
  cr_assert_eq(total_after(sizing.sizes[0][1], "caches"), 4 * 1024 + 8 * 256 + 4 * 32 + 4 * 512);
  const std::vector<std::string> lines = {
      R"(rte_pktmbuf_pool_create("mbuf_s0", 16383, 256, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 0);)",
      R"(rte_pktmbuf_pool_create("mbuf_s2", 16383, 256, 0, RTE_MBUF_DEFAULT_BUF_SIZE, 2);)"};
  cr_assert(sizing.targets[0].settings.at(0).lines == lines);
  cr_assert_neq(written(report(sizing).verdict.at(0).value).find("on socket 2"), std::string::npos);
}
