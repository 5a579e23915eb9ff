#include "sim/engine/limits/virtual_cache.h"
#include "sim/engine/cache/model_cache.h"

#include <criterion/criterion.h>

#include <random>
#include <vector>

#include "sim/engine/limits/homes.h"

namespace zonesim {
namespace {

// One cache on a backend of its own, with two domains so that a policy can use its cross bucket.
struct Rig {
  Rig(const PolicySpec& policy, const Placement& placement)
      : source(placement),
        backend(backend_options(policy, 0, placement), source),
        cache(policy, backend) {}

  HomeItems source;
  zonesim::ModelBackend backend;
  VirtualCache cache;
};

Test(virtual_cache, a_packed_cache_gives_the_items_that_the_librarys_own_does) {
  Placement placement;
  placement.domains = 2;
  for (const char* text : {"adaptive", "uma", "freebsd-14", "dpdk-22.11", "dpdk-26.07", "none"}) {
    const PolicySpec policy = parse_policy(text, 96, placement.depots());
    Rig plain(policy, placement);
    Rig packed(policy, placement);
    std::minstd_rand random(7);
    for (uintptr_t step = 0; step < 400; ++step) {
      std::vector<void*> items(1 + random() % 40);
      std::vector<void*> others(items.size());
      packed.cache.unpack();
      if (step % 97 == 96) {
        plain.cache.flush();
        packed.cache.pack();
        packed.cache.flush();
      } else if (random() % 2 == 0) {
        cr_assert(plain.cache->alloc_bulk(items) && packed.cache->alloc_bulk(others));
        cr_assert(items == others, "%s, step %zu", text, step);
      } else {
        for (void*& item : items) item = with_home(reinterpret_cast<void*>(3 + step), random() % 2);
        plain.cache->free_bulk(items);
        packed.cache->free_bulk(items);
      }
      packed.cache.pack();
      if (step == 0) cr_expect_null(packed.cache->front().stack.bottom, "%s", text);
      cr_assert_eq(packed.cache.cached(), plain.cache->cached(), "%s, step %zu", text, step);
    }
    cr_expect_eq(packed.backend.depot().trips(), plain.backend.depot().trips(), "%s", text);
  }
}

}  // namespace
}  // namespace zonesim
