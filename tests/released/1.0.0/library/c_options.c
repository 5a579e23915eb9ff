/* A program written against 1.0.0's uzone.h: every option. */
#include "tests/released/1.0.0/library/c_support.h"

struct tally {
  int constructed, initialised, at_limit, imported, mapped;
};

static bool ctor(void* item, void* arg, void* tally) {
  if (arg == NULL) return false;
  *(int*)item = *(int*)arg;
  ++((struct tally*)tally)->constructed;
  return true;
}

static void dtor(void* item, void* arg, void* tally) {
  *(int*)arg = *(int*)item;
  --((struct tally*)tally)->constructed;
}

static bool init(void* item, void* tally) {
  ((int*)item)[1] = 9;
  ++((struct tally*)tally)->initialised;
  return true;
}

static void fini(void* item, void* tally) {
  CHECK(((int*)item)[1] == 9);
  --((struct tally*)tally)->initialised;
}

static void on_limit(void* tally) { ++((struct tally*)tally)->at_limit; }

static size_t import(void** items, size_t count, void* tally) {
  for (size_t i = 0; i < count; ++i) items[i] = malloc(64);
  ((struct tally*)tally)->imported += (int)count;
  return count;
}

static void release(void* const* items, size_t count, void* tally) {
  for (size_t i = 0; i < count; ++i) free(items[i]);
  ((struct tally*)tally)->imported -= (int)count;
}

static void* map_pages(size_t bytes, size_t align, void* tally) {
  CHECK(bytes % (1 << 20) == 0 && align % (1 << 20) == 0);
  ++((struct tally*)tally)->mapped;
  return aligned_alloc(align, bytes);
}

static void unmap_pages(void* pages, size_t bytes, void* tally) {
  CHECK(bytes % (1 << 20) == 0);
  --((struct tally*)tally)->mapped;
  free(pages);
}

static void check_hooks(void) {
  struct tally tally = {0};
  uzone_zone* zone =
      MAKE_ZONE(.size = 64, .limit = 2, .reserve = 1, .context = &tally, .ctor = ctor, .dtor = dtor,
                .init = init, .fini = fini, .on_limit = on_limit);
  int given = 7;
  int seen = 0;
  CHECK_FAILS(uzone_alloc(zone), ENOMEM);
  int* item = uzone_alloc_ex(zone, 0, 0, &given);
  CHECK(item[0] == 7 && item[1] == 9 && tally.at_limit == 0);
  CHECK_FAILS(uzone_alloc_ex(zone, 0, 0, &given), ENOMEM);
  int* reserved = uzone_alloc_ex(zone, UZONE_USE_RESERVE, 0, &given);
  CHECK(reserved != NULL && tally.constructed == 2 && tally.at_limit == 1);
  uzone_free_ex(zone, item, &seen);
  uzone_free_ex(zone, reserved, &seen);
  uzone_destroy(zone);
  CHECK(seen == 7 && tally.constructed == 0 && tally.initialised == 0);
}

static void check_sources(void) {
  struct tally tally = {0};
  uzone_zone* imports =
      MAKE_ZONE(.size = 64, .context = &tally, .import = import, .release = release);
  uzone_zone* primary = MAKE_ZONE(.size = 128, .context = &tally, .map_pages = map_pages,
                                  .unmap_pages = unmap_pages, .page_size = 1 << 20);
  uzone_zone* secondary = MAKE_ZONE(.primary = primary);
  uzone_free(imports, uzone_alloc(imports));
  uzone_free(secondary, uzone_alloc(secondary));
  CHECK(tally.imported > 0 && tally.mapped > 0 && stats_of(secondary).size == 128);
  uzone_destroy(secondary);
  uzone_destroy(primary);
  uzone_destroy(imports);
  CHECK(tally.imported == 0 && tally.mapped == 0);
}

static void check_shape(void) {
  uzone_zone* zone =
      MAKE_ZONE(.size = 2048, .align = 64, .align_offset = 16, .cache_capacity = 8, .prealloc = 100,
                .flags = UZONE_ZERO | UZONE_NEVER_FREE | UZONE_SPREAD);
  const size_t mapped = stats_of(zone).slab_bytes;
  CHECK(mapped >= (size_t)100 * 2048);
  void* items[64];
  for (int round = 0; round < 2; ++round) {
    CHECK(uzone_alloc_bulk(zone, items, 64));
    bool spread = false;
    for (int i = 0; i < 64; ++i) {
      CHECK(((uintptr_t)items[i] + 16) % 64 == 0 && ((char*)items[i])[2047] == 0);
      spread |= (uintptr_t)items[i] % 2048 != (uintptr_t)items[0] % 2048;
      memset(items[i], 1, 2048);
    }
    CHECK(spread);
    for (int i = 0; i < 64; ++i) uzone_free(zone, items[i]);
    CHECK(stats_of(zone).stranded <= 8);
  }
  uzone_reclaim(zone, UZONE_DRAIN_CPUS);
  CHECK(stats_of(zone).slab_bytes >= mapped);
  uzone_destroy(zone);
}

void check_options(void) {
  check_hooks();
  check_sources();
  check_shape();

  uzone_zone* zone = MAKE_ZONE(.size = 64, .limit = 1, .flags = UZONE_NO_RECOVER);
  void* item = uzone_alloc(zone);
  CHECK(item != NULL && uzone_alloc(zone) == NULL && stats_of(zone).recoveries == 0);
  uzone_free(zone, item);
  uzone_destroy(zone);

  CHECK_FAILS(uzone_create(&(struct uzone_options){.size = 8, .align = 3}), EINVAL);
  CHECK(strstr(uzone_last_error(), "align") != NULL);
}
