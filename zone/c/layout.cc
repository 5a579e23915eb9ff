// Checks what <uzone/inlined.h> assumes.
#ifndef UZONE_CHECKED
#define UZONE_INLINE
#include <uzone/zone/c/handles.h>

static_assert(uzone::internal::CLayout::matches<uzone_internal_zone, uzone_internal_cache>());
#endif
