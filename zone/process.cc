// The public calls that concern the whole process.
#include <uzone/percpu/cpus.h>
#include <uzone/zone/cache/plugin.h>
#include <uzone/zone/record.h>
#include <uzone/zone/runtime/registry.h>
#include <uzone/zone/runtime/zone_tap.h>
#include <uzone/zone/zone.h>

namespace uzone {

std::vector<ZoneStats> all_zone_stats() { return internal::registry::all_stats(); }

void reclaim_all(Reclaim how) noexcept { internal::registry::reclaim_all(how); }

void start_recording(std::string_view file, uint64_t max_bytes) {
  internal::ZoneTap::start_all(file, max_bytes);
}

uint64_t stop_recording() noexcept { return internal::ZoneTap::stop_all(); }

bool uses_rseq() noexcept { return internal::rseq_usable(); }

void add_policy(const uzone_policy& policy) { internal::add_plugin(&policy); }

void load_policy(std::string_view file) { internal::load_plugin(std::string(file)); }

}  // namespace uzone
