// The public calls that concern the whole process. Both builds share one copy of them.
#include <uzone/percpu/cpus.h>
#include <uzone/zone/cache/plugin.h>
#include <uzone/zone/runtime/registry.h>
#include <uzone/zone/zone.h>

namespace uzone {

std::vector<ZoneStats> all_zone_stats() { return internal::registry::all_stats(); }

void reclaim_all(Reclaim how) noexcept { internal::registry::reclaim_all(how); }

bool uses_rseq() noexcept { return internal::rseq_usable(); }

void add_policy(const uzone_policy& policy) { internal::add_plugin(&policy); }

void load_policy(std::string_view file) { internal::load_plugin(std::string(file)); }

}  // namespace uzone
