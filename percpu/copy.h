// uzone_internal_copy(to, from, count) copies a run of item pointers without a call. The two runs
// must not overlap.
//
// Where there are restartable sequences, the loop is also assembly text that they can hold:
// UZONE_COPY_LOOP copies %[bytes] from %[from] to %[to].
#pragma once

#if defined(__x86_64__)
#include <uzone/percpu/x86_64/copy.h>
#elif defined(__AARCH64EL__) && defined(__LP64__)
#include <uzone/percpu/arm64/copy.h>
#else
#include <uzone/percpu/portable/copy.h>
#endif
