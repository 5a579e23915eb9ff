// Secondary zones, cache zones and the user's pages.
#include <uzone/zone/zone.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdlib>
#include <vector>

namespace {

void secondary_zone() {
  struct Mbuf {
    void* cluster;
    size_t length;
  };
  uzone::Zone mbufs({.name = "mbuf", .size = sizeof(Mbuf)});
  uzone::Zone clusters({.name = "cluster", .size = 2048, .align = 64, .spread = true});
  uzone::Zone packets({
      .name = "packet",
      .context = &clusters,
      .init =
          [](void* item, void* from) {
            void* cluster = static_cast<uzone::Zone*>(from)->alloc();
            *static_cast<Mbuf*>(item) = {.cluster = cluster, .length = 0};
            return cluster != nullptr;
          },
      .fini =
          [](void* item, void* from) {
            static_cast<uzone::Zone*>(from)->free(static_cast<Mbuf*>(item)->cluster);
          },
      .primary = mbufs,
  });
  auto* packet = static_cast<Mbuf*>(packets.alloc());  // one call, with its cluster attached
  assert(packet->cluster != nullptr);
  packets.free(packet);

  packets.reclaim(uzone::Reclaim::drain_cpus);
  assert(clusters.stats().used == 0);
}

void cache_zone() {
  std::array<std::array<char, 64>, 100> descriptors;
  using Pool = std::vector<void*>;
  Pool pool;
  for (auto& descriptor : descriptors) pool.push_back(&descriptor);
  {
    uzone::Zone zone({
        .name = "descriptor",
        .size = 64,
        .context = &pool,
        .import =
            [](void** items, size_t count, void* context) {
              Pool& from = *static_cast<Pool*>(context);
              count = std::min(count, from.size());
              std::copy_n(from.rbegin(), count, items);
              from.resize(from.size() - count);
              return count;
            },
        .release =
            [](void* const* items, size_t count, void* context) {
              Pool& to = *static_cast<Pool*>(context);
              to.insert(to.end(), items, items + count);
            },
    });
    std::array<void*, 100> all;
    bool ok = zone.alloc_bulk(all);
    assert(ok && pool.empty() && zone.alloc() == nullptr);
    zone.free_bulk(all);
  }
  assert(pool.size() == 100);
}

void adopted_items() {
  alignas(64) static char memory[3][2048];
  const std::array<void*, 3> frames = {memory[0], memory[1], memory[2]};
  uzone::Zone zone({.name = "frame", .size = 2048, .adopts = true, .may_leak = true});
  bool ok = zone.adopt(frames);  // a span of pointers; all or nothing
  assert(ok && zone.free_count() == frames.size());
}

void user_pages() {
  uzone::Zone zone({
      .name = "dma",
      .size = 2048,
      .map_pages = [](size_t bytes, size_t align, void*) { return aligned_alloc(align, bytes); },
      .unmap_pages = [](void* pages, size_t, void*) { free(pages); },
      .page_size = 2 << 20,
  });
  void* item = zone.alloc();
  assert(item != nullptr && zone.stats().slab_bytes % (2 << 20) == 0);
  zone.free(item);
}

}  // namespace

int main() {
  secondary_zone();
  cache_zone();
  adopted_items();
  user_pages();
}
