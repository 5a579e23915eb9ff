// Checks at compile time the struct layouts that <uzone/inlined.h> assumes.
#ifndef UZONE_CHECKED
#define UZONE_INLINE
#include <uzone/zone/c/handles.h>

static_assert(uzone::internal::Access::matches<uzone_internal_zone, uzone_internal_cache>());
static_assert(offsetof(uzone_zone, zone) == 0 && offsetof(uzone_cache, cache) == 0);
#endif
