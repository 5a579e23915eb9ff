#include <uzone/percpu/front.h>

namespace uzone::internal {

// Do not call helpers here: the attribute would not apply to them.
[[gnu::no_sanitize_thread]] size_t sample_size(const uzone_internal_hits& hits, size_t most) {
  const volatile uzone_internal_hits& seen = hits;
  const size_t stacked = ((seen.top & ~UZONE_TOP_MARKS) - seen.bottom) / sizeof(void*);
  const size_t count = stacked + seen.out_of_sight + (seen.slot > UZONE_SLOT_CLOSED ? 1 : 0);
  return count < most ? count : most;
}

}  // namespace uzone::internal
