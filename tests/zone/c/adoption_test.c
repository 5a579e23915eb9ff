/* Adopted items and recording, from C. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/zone/c/support.h"

Test(adoption, a_zone_gives_exactly_what_it_adopted_and_may_be_destroyed_with_it_live) {
  enum { kItems = 10 };
  static _Alignas(16) char memory[kItems][16];
  void* items[kItems];
  for (size_t i = 0; i < kItems; ++i) items[i] = memory[i];
  uzone_zone* zone = MAKE_ZONE(.size = 16, .flags = UZONE_ADOPTS | UZONE_MAY_LEAK);
  ASSERT_FAILS(uzone_alloc(zone), ENOMEM);
  cr_assert(uzone_adopt(zone, items, kItems));
  bool seen[kItems] = {false};
  for (size_t i = 0; i < kItems; ++i) {
    cr_assert_eq(uzone_free_count(zone), kItems - i);
    const size_t index = (size_t)((char(*)[16])uzone_alloc(zone) - memory);
    cr_assert(index < kItems && !seen[index]);
    seen[index] = true;
  }
  ASSERT_FAILS(uzone_alloc(zone), ENOMEM);
  uzone_destroy(zone);
}

Test(recording, calls_start_and_stop_it_and_say_why_they_cannot) {
  ASSERT_FAILS(uzone_start_recording("/nonexistent/trace", 0), ENOENT);
  cr_assert_not_null(strstr(uzone_last_error(), "/nonexistent/trace"));

  char file[4096];
  const char* const folder = getenv("TEST_TMPDIR");
  snprintf(file, sizeof file, "%s/%d.uzt", folder != NULL ? folder : "/tmp", getpid());
  uzone_zone* zone = MAKE_ZONE(.name = "from-c", .size = 64);
  cr_assert(uzone_start_recording(file, 0));
  ASSERT_FAILS(uzone_start_recording(file, 0), EINVAL);
  enum { kPairs = 1000 };
  for (int pair = 0; pair < kPairs; ++pair) uzone_free(zone, uzone_alloc(zone));
  cr_assert_eq(uzone_stop_recording(), 0);
  uzone_destroy(zone);

  /* A call takes two bytes at least: its kind and its time. */
  char bytes[2 * 2 * kPairs];
  FILE* const stream = fopen(file, "rb");
  cr_assert_eq(fread(bytes, 1, sizeof bytes, stream), sizeof bytes);
  cr_assert_arr_eq(bytes, "\x89UZT", 4);
  fclose(stream);
  unlink(file);
}
