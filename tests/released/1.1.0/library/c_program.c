/* Uses what 1.1.0 added to the C interface, as its manual describes it. Usage: c_program PLUGIN */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/stat.h>
#include <uzone/policy.h>

#include "tests/released/1.0.0/library/c_support.h"

/* What a program built against 1.1.0 has compiled in. */
_Static_assert(offsetof(struct uzone_options, policy) == 184, "policy has moved");
_Static_assert(offsetof(struct uzone_options, placement) == 192, "placement has moved");
_Static_assert(offsetof(struct uzone_options, node) == 200, "node has moved");
_Static_assert(sizeof(uzone_burst) == 48, "a burst is on its caller's stack");
_Static_assert(UZONE_SLOT_FIRST == 32 && UZONE_ADOPTS == 64 && UZONE_MAY_LEAK == 128, "flags");
_Static_assert(UZONE_FIRST_TOUCH == 0 && UZONE_ROUND_ROBIN == 1 && UZONE_FIXED == 2, "placements");

static void check_new_symbols(void) {
  static const char* const kNames[] = {"uzone_add_policy",          "uzone_adopt",
                                       "uzone_burst_alloc",         "uzone_burst_alloc_bulk",
                                       "uzone_burst_alloc_bulk_ex", "uzone_burst_alloc_ex",
                                       "uzone_burst_begin",         "uzone_burst_begin_cache",
                                       "uzone_burst_end",           "uzone_burst_free",
                                       "uzone_burst_free_bulk",     "uzone_burst_free_ex",
                                       "uzone_free_count",          "uzone_get_domain_stats_sized",
                                       "uzone_load_policy",         "uzone_start_recording",
                                       "uzone_stop_recording"};
  for (size_t i = 0; i < sizeof kNames / sizeof *kNames; ++i) {
    if (dlvsym(RTLD_DEFAULT, kNames[i], "UZONE_1.1") == NULL) fail(kNames[i], __FILE__, __LINE__);
  }
}

static void check_bursts(void) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = 34, .flags = UZONE_SLOT_FIRST);
  void* items[34];
  {
    UZONE_BURST(burst, zone);
    CHECK(uzone_burst_alloc_bulk(&burst, items, 32));
    CHECK((items[32] = uzone_burst_alloc(&burst)) != NULL);
    CHECK((items[33] = uzone_burst_alloc_ex(&burst, UZONE_ZERO, 0, NULL)) != NULL);
    CHECK(*(const long*)items[33] == 0);
    CHECK_FAILS(uzone_burst_alloc(&burst), ENOMEM);
    uzone_burst_free_ex(&burst, items[33], NULL);
    uzone_burst_free(&burst, items[32]);
  }
  CHECK(stats_of(zone).used == 32 && uzone_free_count(zone) == 2);

  uzone_cache* cache = uzone_cache_create(zone);
  CHECK(cache != NULL);
  uzone_burst burst;
  uzone_burst_begin_cache(&burst, cache);
  uzone_burst_free_bulk(&burst, items, 32);
  uzone_burst_end(&burst);
  uzone_burst_end(&burst);
  uzone_cache_destroy(cache);
  CHECK(stats_of(zone).used == 0);
  uzone_destroy(zone);
}

static void check_adoption(void) {
  static _Alignas(64) char frames[2][64];
  uzone_zone* zone = MAKE_ZONE(.size = 64, .flags = UZONE_ADOPTS | UZONE_MAY_LEAK);
  CHECK_FAILS(uzone_alloc(zone), ENOMEM);
  CHECK(uzone_adopt(zone, (void*[]){frames[0], frames[1]}, 2) && uzone_free_count(zone) == 2);
  const void* item = uzone_alloc(zone);
  CHECK(item == frames[0] || item == frames[1]);
  uzone_destroy(zone);
}

static void check_domains(void) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .prealloc = 100, .placement = UZONE_ROUND_ROBIN);
  const struct uzone_stats stats = stats_of(zone);
  struct uzone_domain_stats domain;
  size_t slab_bytes = 0;
  for (size_t i = 0; i < stats.domains; ++i) {
    CHECK(uzone_get_domain_stats(zone, i, &domain));
    slab_bytes += domain.slab_bytes;
  }
  CHECK(slab_bytes == stats.slab_bytes && slab_bytes >= 6400 && stats.cross_frees == 0);
  CHECK_FAILS(uzone_get_domain_stats(zone, stats.domains, &domain), EINVAL);
  uzone_destroy(zone);
}

static size_t keep_none(const struct uzone_miss* miss) {
  (void)miss;
  return 0;
}

static uint64_t trips_for_100(const char* policy) {
  uzone_zone* zone = MAKE_ZONE(.size = 64, .policy = policy, .flags = UZONE_MAY_LEAK);
  uzone_cache* cache = uzone_cache_create(zone);
  for (int i = 0; i < 100; ++i) CHECK(uzone_cache_alloc(cache) != NULL);
  const uint64_t trips = stats_of(zone).trips;
  uzone_cache_destroy(cache);
  uzone_destroy(zone);
  return trips;
}

static void check_policies(const char* plugin) {
  static const struct uzone_policy kBare = {UZONE_POLICY_VERSION, "bare", 0, keep_none, keep_none};
  CHECK(uzone_add_policy(&kBare) && trips_for_100("bare") == 100);
  /* The first refill serves 1 + 16 calls, and each later one 1 + 32. */
  CHECK(uzone_load_policy(plugin) && trips_for_100("streak:size=32") == 4);
  CHECK_FAILS(uzone_load_policy("absent.so"), EINVAL);
}

static void check_recording(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s/c.uzt", getenv("TEST_TMPDIR"));
  CHECK(uzone_start_recording(path, 1 << 20));
  uzone_zone* zone = MAKE_ZONE(.size = 64);
  uzone_free(zone, uzone_alloc(zone));
  uzone_destroy(zone);
  struct stat file;
  CHECK(uzone_stop_recording() == 0 && stat(path, &file) == 0 && file.st_size > 0);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  check_new_symbols();
  check_bursts();
  check_adoption();
  check_domains();
  check_policies(argv[1]);
  check_recording();
  return 0;
}
