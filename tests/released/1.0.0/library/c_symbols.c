/* The symbols of 1.0.0's shared libraries, each with its version. */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "tests/released/1.0.0/library/c_support.h"

static const char* const kSymbols[] = {
    "uzone_alloc",
    "uzone_alloc_bulk",
    "uzone_alloc_bulk_ex",
    "uzone_alloc_ex",
    "uzone_barrier",
    "uzone_cache_alloc",
    "uzone_cache_alloc_bulk",
    "uzone_cache_alloc_bulk_ex",
    "uzone_cache_alloc_ex",
    "uzone_cache_create",
    "uzone_cache_destroy",
    "uzone_cache_flush",
    "uzone_cache_free",
    "uzone_cache_free_bulk",
    "uzone_cache_free_ex",
    "uzone_create_sized",
    "uzone_destroy",
    "uzone_format_stats",
    "uzone_free",
    "uzone_free_bulk",
    "uzone_free_ex",
    "uzone_free_rcu",
    "uzone_get_stats_sized",
    "uzone_inject_failures",
    "uzone_last_error",
    "uzone_prealloc",
    "uzone_reclaim",
    "uzone_reclaim_all",
    "uzone_set_limit",
    "uzone_try_alloc",
    "uzone_try_free",
    "uzone_uses_rseq",
    "uzone_visit_stats",
};

void check_symbols(void) {
  for (size_t i = 0; i < sizeof kSymbols / sizeof *kSymbols; ++i) {
    if (dlvsym(RTLD_DEFAULT, kSymbols[i], "UZONE_1") == NULL) fail(kSymbols[i], __FILE__, __LINE__);
  }
  CHECK(dlvsym(RTLD_DEFAULT, "uzone_alloc", "UZONE_0") == NULL);

  Dl_info library;
  CHECK(dladdr(dlvsym(RTLD_DEFAULT, "uzone_alloc", "UZONE_1"), &library) != 0);
  CHECK(strstr(library.dli_fname, CHECKED ? "libuzone-checked.so.1" : "libuzone.so.1") != NULL);
}
