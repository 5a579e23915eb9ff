// The copy loop for a processor that has no sequences.
#pragma once

#include <uzone/percpu/inline.h>

UZONE_INLINED void uzone_internal_copy(void** to, void* const* from, size_t count) {
  for (size_t i = 0; i < count; ++i) to[i] = from[i];
}
