// Usage: leaks CASE
// Each case leaves blocks from malloc behind at exit, for LeakSanitizer to judge.
#include <uzone/zone/zone.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using uzone::Zone;

constexpr size_t kBlockBytes = 1000;
constexpr size_t kItems = 3000;  // several slabs and buckets

// Never destroyed, as in a program that leaves its memory to the kernel.
Zone* volatile zone;
Zone* volatile primary;
uzone::Cache* volatile cache;

bool attach_block(void* item, void* = nullptr) {
  return (*static_cast<void**>(item) = std::malloc(kBlockBytes)) != nullptr;
}

void detach_block(void* item, void*) { std::free(*static_cast<void**>(item)); }

// Leaves free items in the depot, a CPU's cache and a Cache.
void use_and_free() {
  std::vector<void*> items(kItems);
  for (void*& item : items) item = zone->alloc();
  cache = new uzone::Cache(*zone);
  for (size_t i = 0; i < kItems; ++i) i % 2 == 0 ? zone->free(items[i]) : cache->free(items[i]);
}

void live_items() {
  zone = new Zone({.size = 256});
  for (size_t i = 0; i < kItems; ++i) attach_block(zone->alloc());
}

void live_items_of_secondary() {
  primary = new Zone({.size = 256});
  zone = new Zone({.primary = *primary});
  for (size_t i = 0; i < kItems; ++i) attach_block(zone->alloc());
}

void free_items_with_init() {
  zone = new Zone({.size = 256, .init = attach_block, .fini = detach_block});
  use_and_free();
}

void items_of_cache_zone() {
  zone = new Zone({.size = kBlockBytes,
                   .import =
                       [](void** items, size_t count, void*) {
                         std::generate_n(items, count, [] { return std::malloc(kBlockBytes); });
                         return count;
                       },
                   .release = [](void* const* items, size_t count,
                                 void*) { std::for_each_n(items, count, std::free); }});
  use_and_free();
}

void pointer_overwritten() {
  live_items();
  void* const item = zone->alloc();
  attach_block(item);
  *static_cast<void* volatile*>(item) = nullptr;
}

void zone_destroyed() {
  zone = new Zone({.size = 256, .may_leak = true});
  attach_block(zone->alloc());
  delete zone;
}

void item_freed() {
  zone = new Zone({.size = 256});
  void* const item = zone->alloc();
  attach_block(item);
  zone->free(item);
}

}  // namespace

int main(int, char** argv) {
  const std::map<std::string_view, void (*)()> cases = {
      {"live_items", live_items},
      {"live_items_of_secondary", live_items_of_secondary},
      {"free_items_with_init", free_items_with_init},
      {"items_of_cache_zone", items_of_cache_zone},
      {"pointer_overwritten", pointer_overwritten},
      {"zone_destroyed", zone_destroyed},
      {"item_freed", item_freed}};
  // The stack of a thread that has ended is not searched, so no stale pointer hides a leak.
  std::thread(cases.at(argv[1])).join();
}
