// Uses what 1.1.0 added to the C++ interface, as its manual describes it.
// Usage: cpp_program PLUGIN
#include <uzone/policy.h>
#include <uzone/zone/burst.h>
#include <uzone/zone/record.h>
#include <uzone/zone/zone.h>

#include <array>
#include <cassert>
#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace {

void check_bursts() {
  uzone::Zone zone({.name = "mbuf", .size = 2048, .limit = 33, .slot_first = true});
  std::array<void*, 32> packets;
  {
    uzone::Burst burst(zone);
    const bool got = burst.alloc_bulk(packets);
    void* const scratch = burst.alloc({.zero = true});
    void* const beyond = burst.alloc();
    assert(got && *static_cast<long*>(scratch) == 0 && beyond == nullptr);
    burst.free(scratch);
  }
  assert(zone.stats().used == 32 && zone.free_count() == 1);
  {
    uzone::Cache cache(zone);
    uzone::Burst burst(cache);
    burst.free_bulk(packets);
  }
  assert(zone.stats().used == 0);
}

void check_adoption() {
  alignas(64) static std::array<char, 64> frame;
  uzone::Zone zone({.name = "frame", .size = 64, .adopts = true, .may_leak = true});
  const bool adopted = zone.adopt(std::array<void*, 1>{&frame});
  void* const first = zone.alloc();
  void* const second = zone.alloc();
  assert(adopted && first == &frame && second == nullptr);
}

void check_domains() {
  const uzone::Zone zone({.size = 64, .prealloc = 100, .placement = uzone::Placement::round_robin});
  const uzone::ZoneStats stats = zone.stats();
  size_t in_depot = 0;
  for (const uzone::DomainStats& domain : stats.domains) in_depot += domain.in_depot;
  assert(in_depot == stats.free && stats.cross_frees == 0);
}

uint64_t trips_for_100(std::string_view policy) {
  uzone::Zone zone({.size = 64, .policy = policy, .may_leak = true});
  uzone::Cache cache(zone);
  for (int i = 0; i < 100; ++i) {
    if (cache.alloc() == nullptr) std::abort();
  }
  return zone.stats().trips;
}

void check_policies(const char* plugin) {
  constexpr auto keep_none = [](const uzone_miss*) { return size_t{0}; };
  static const uzone_policy bare = {UZONE_POLICY_VERSION, "bare", 0, keep_none, keep_none};
  uzone::add_policy(bare);
  assert(trips_for_100("bare") == 100);
  uzone::load_policy(plugin);
  assert(trips_for_100("streak:size=32") == 4);      // for 1 + 16 calls, and then 1 + 32 each
  assert(trips_for_100("dpdk-22.11:size=64") == 2);  // each for 1 + 64
}

void check_recording() {
  const std::string path = std::string(std::getenv("TEST_TMPDIR")) + "/cpp.uzt";
  uzone::start_recording(path, 1 << 20);
  uzone::Zone zone({.size = 64});
  zone.free(zone.alloc());
  const uint64_t lost = uzone::stop_recording();
  assert(lost == 0 && std::filesystem::file_size(path) > 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  check_bursts();
  check_adoption();
  check_domains();
  check_policies(argv[1]);
  check_recording();
}
