#include <uzone/zone/cache/owned_cache.h>

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

void OwnedCache::flush() { Miss(backend_, front_).close(); }

bool OwnedCache::is_at_home(void* item) const {
  return backend_.depot().are_at_home({&item, 1}, front_.shard);
}

void* OwnedCache::alloc_one_slow() {
  void* item;
  return alloc_slow({&item, 1}) ? item : nullptr;
}

void OwnedCache::free_one_slow(void* item) { free_slow({&item, 1}); }

}  // namespace uzone::internal
