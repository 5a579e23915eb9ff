/* What the C suites share. */
#ifndef UZONE_TESTS_ZONE_C_SUPPORT_H
#define UZONE_TESTS_ZONE_C_SUPPORT_H

#include <criterion/criterion.h>
#include <errno.h>
#include <string.h>
#include <uzone/uzone.h>

/* Whether the suite is linked with the checked library. */
#ifdef UZONE_CHECKED
#undef CHECKED
#define CHECKED 1
#elif !defined(CHECKED)
#define CHECKED 0
#endif

#define MAKE_ZONE(...) make_zone(&(struct uzone_options){__VA_ARGS__})

#define ASSERT_FAILS(call, code)                             \
  do {                                                       \
    errno = 0;                                               \
    const bool failed = !(call);                             \
    const int error = errno;                                 \
    cr_assert(failed, #call " succeeded");                   \
    cr_assert_eq(error, code, #call " set errno %d", error); \
  } while (0)

static inline uzone_zone* make_zone(const struct uzone_options* options) {
  uzone_zone* zone = uzone_create(options);
  cr_assert_not_null(zone, "%s", uzone_last_error());
  return zone;
}

static inline struct uzone_stats stats_of(const uzone_zone* zone) {
  struct uzone_stats stats;
  cr_assert(uzone_get_stats(zone, &stats));
  return stats;
}

static inline bool all_bytes_are(const void* bytes, size_t count, unsigned char value) {
  for (size_t i = 0; i < count; ++i) {
    if (((const unsigned char*)bytes)[i] != value) return false;
  }
  return true;
}

#endif
