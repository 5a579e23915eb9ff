/* The layouts and constants that a program built against 1.0.0 has compiled in, on x86-64.
 * Built against that release's header and today's. The structs may grow at their end. */
#include <uzone/uzone.h>

#define FIELD(type, field, offset, kind)                                                   \
  _Static_assert(offsetof(struct type, field) == (offset), #type "." #field " has moved"); \
  _Static_assert(__builtin_types_compatible_p(__typeof__(((struct type*)0)->field), kind), \
                 #type "." #field " has another type")

FIELD(uzone_options, name, 0, const char*);
FIELD(uzone_options, size, 8, size_t);
FIELD(uzone_options, align, 16, size_t);
FIELD(uzone_options, align_offset, 24, size_t);
FIELD(uzone_options, limit, 32, size_t);
FIELD(uzone_options, cache_capacity, 40, size_t);
FIELD(uzone_options, reserve, 48, size_t);
FIELD(uzone_options, prealloc, 56, size_t);
FIELD(uzone_options, flags, 64, uint64_t);
FIELD(uzone_options, context, 72, void*);
FIELD(uzone_options, ctor, 80, bool (*)(void*, void*, void*));
FIELD(uzone_options, dtor, 88, void (*)(void*, void*, void*));
FIELD(uzone_options, init, 96, bool (*)(void*, void*));
FIELD(uzone_options, fini, 104, void (*)(void*, void*));
FIELD(uzone_options, on_limit, 112, void (*)(void*));
FIELD(uzone_options, primary, 120, uzone_zone*);
FIELD(uzone_options, import, 128, size_t (*)(void**, size_t, void*));
FIELD(uzone_options, release, 136, void (*)(void* const*, size_t, void*));
FIELD(uzone_options, map_pages, 144, void* (*)(size_t, size_t, void*));
FIELD(uzone_options, unmap_pages, 152, void (*)(void*, size_t, void*));
FIELD(uzone_options, page_size, 160, size_t);
FIELD(uzone_options, rcu_flavor, 168, const struct rcu_flavor_struct*);
FIELD(uzone_options, rcu_backlog, 176, size_t);

FIELD(uzone_stats, name, 0, const char*);
FIELD(uzone_stats, size, 8, size_t);
FIELD(uzone_stats, limit, 16, size_t);
FIELD(uzone_stats, used, 24, size_t);
FIELD(uzone_stats, free, 32, size_t);
FIELD(uzone_stats, requests, 40, int64_t);
FIELD(uzone_stats, failures, 48, uint64_t);
FIELD(uzone_stats, sleeps, 56, uint64_t);
FIELD(uzone_stats, peak, 64, size_t);
FIELD(uzone_stats, stranded, 72, size_t);
FIELD(uzone_stats, deferred, 80, size_t);
FIELD(uzone_stats, trips, 88, uint64_t);
FIELD(uzone_stats, recoveries, 96, uint64_t);
FIELD(uzone_stats, slab_bytes, 104, size_t);
FIELD(uzone_stats, slab_free, 112, size_t);

#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has another value")

CONSTANT(UZONE_ZERO, 1);
CONSTANT(UZONE_NO_RECOVER, 2);
CONSTANT(UZONE_NEVER_FREE, 4);
CONSTANT(UZONE_SPREAD, 8);
CONSTANT(UZONE_USE_RESERVE, 16);
CONSTANT(UZONE_FOREVER, 0x7fffffffffffffff);
CONSTANT(UZONE_TRIM, 0);
CONSTANT(UZONE_DRAIN, 1);
CONSTANT(UZONE_DRAIN_CPUS, 2);
