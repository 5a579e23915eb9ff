/* Policies from C: by name, linked in, and from a file. */
#include <stddef.h>
#include <uzone/policy.h>

#include "tests/zone/c/support.h"

static size_t cached_after_one(const struct uzone_options* options, size_t size) {
  uzone_zone* zone = uzone_create_sized(options, size);
  cr_assert_not_null(zone, "%s", uzone_last_error());
  void* item = uzone_alloc(zone);
  const size_t cached = stats_of(zone).stranded;
  uzone_free(zone, item);
  uzone_destroy(zone);
  return cached;
}

static size_t cached_under(const char* policy) {
  const struct uzone_options options = {.size = 64, .policy = policy};
  return cached_after_one(&options, sizeof options);
}

static size_t seven(const struct uzone_miss* miss) { return miss->capacity < 7 ? 0 : 7; }

Test(policy, is_chosen_by_its_text) {
  cr_assert_eq(cached_under("uma:size=8"), 7);
  const struct uzone_options options = {.size = 64, .policy = "uma-2008"};
  ASSERT_FAILS(uzone_create(&options), EINVAL);
  cr_assert_not_null(strstr(uzone_last_error(), "only in zonesim"));
  /* A struct that ends before the field. */
  cr_assert_eq(cached_after_one(&options, offsetof(struct uzone_options, policy)),
               cached_under("adaptive"));
}

Test(policy, may_be_your_own) {
  const struct uzone_policy mine = {UZONE_POLICY_VERSION, "seven", 0, seven, seven};
  cr_assert(uzone_add_policy(&mine));
  cr_assert_eq(cached_under("seven"), 7);
  cr_assert(uzone_load_policy("docs/examples/streak.so"), "%s", uzone_last_error());
  cr_assert_eq(cached_under("streak:size=100"), 50);
  ASSERT_FAILS(uzone_add_policy(NULL), EINVAL);
  ASSERT_FAILS(uzone_load_policy(NULL), EINVAL);
  ASSERT_FAILS(uzone_load_policy("absent.so"), EINVAL);
  cr_assert_not_null(strstr(uzone_last_error(), "absent.so"));
}
