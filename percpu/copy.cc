#include <uzone/percpu/copy.h>

#if defined(__x86_64__)

// Calls made before the constructor below has run copy word by word.
constinit size_t uzone_internal_wide_copy = SIZE_MAX;

namespace {

[[gnu::constructor(101)]] void choose_copy_width() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx")) uzone_internal_wide_copy = 64;
}

}  // namespace

#endif
