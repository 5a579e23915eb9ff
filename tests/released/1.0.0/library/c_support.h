/* What the parts of the C program share. */
#ifndef UZONE_TESTS_RELEASED_C_SUPPORT_H
#define UZONE_TESTS_RELEASED_C_SUPPORT_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uzone/uzone.h>

/* Whether the program is linked with the checked library. */
#ifndef CHECKED
#define CHECKED 0
#endif

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __FILE__, __LINE__))
#define CHECK_FAILS(call, code) (errno = 0, CHECK(!(call) && errno == (code)))
#define MAKE_ZONE(...) make_zone(&(struct uzone_options){__VA_ARGS__})

_Noreturn static inline void fail(const char* what, const char* file, int line) {
  fprintf(stderr, "%s:%d: %s\n", file, line, what);
  abort();
}

static inline uzone_zone* make_zone(const struct uzone_options* options) {
  uzone_zone* zone = uzone_create(options);
  if (zone == NULL) fail(uzone_last_error(), __FILE__, __LINE__);
  return zone;
}

static inline struct uzone_stats stats_of(const uzone_zone* zone) {
  struct uzone_stats stats;
  CHECK(uzone_get_stats(zone, &stats));
  return stats;
}

void check_options(void);
void check_symbols(void);

#endif
