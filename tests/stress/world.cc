#include "tests/stress/world.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "tests/zone/runtime/watched_flavor.h"

// The linker's --wrap chooses these names.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __real_mmap(void*, size_t, int, int, int, off_t);
extern "C" void* __wrap_mmap(void* at, size_t bytes, int access, int flags, int fd, off_t offset) {
  if (!uzone::stress::mmap_fails.load(std::memory_order_relaxed)) {
    return __real_mmap(at, bytes, access, flags, fd, offset);
  }
  uzone::stress::failed_mmaps.add();
  errno = ENOMEM;
  return MAP_FAILED;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace uzone::stress {
namespace {

constexpr size_t kPoolItems = 1000;

std::string_view usual_policy;

Subject& subject_of(void* context) { return *static_cast<Subject*>(context); }

// Fails one call in 500, and counts each of the others in `count`.
bool count_or_fail(Subject& subject, Counter& count) {
  if (subject.hook_calls.add() % 500 == 0) return false;
  count.add();
  return true;
}

ZoneOptions with_hooks(ZoneOptions options, Subject& subject) {
  options.context = &subject;
  options.ctor = [](void*, void*, void* context) {
    return count_or_fail(subject_of(context), subject_of(context).constructed);
  };
  options.dtor = [](void*, void*, void* context) { subject_of(context).constructed.add(-1); };
  options.init = [](void*, void* context) {
    return count_or_fail(subject_of(context), subject_of(context).initialised);
  };
  options.fini = [](void*, void* context) { subject_of(context).initialised.add(-1); };
  return options;
}

Subject& start(Subject& subject, ZoneOptions options) {
  if (options.policy.empty()) options.policy = usual_policy;
  options.rcu_flavor = &test::watched_flavor();
  subject.most_live = options.limit;
  subject.zone.emplace(options);
  return subject;
}

void require_exactly(Zone& zone, size_t limit) {
  zone.set_limit(limit);
  std::vector<Owned> all;
  while (void* item = zone.alloc({.use_reserve = true})) all.push_back(claim(item, all.size()));
  require(all.size() == limit, "a zone does not give exactly its limit");
  for (const Owned& owned : all) zone.free(disown(owned));
}

void settle(Subject& subject) {
  Zone& zone = *subject.zone;
  for (Item* item : {subject.swap(nullptr), subject.published.exchange(nullptr)}) {
    if (item != nullptr) zone.free(disown({item, item->stamp}));
  }
  zone.barrier();
  const ZoneStats stats = zone.stats();
  require(stats.used == 0 && stats.deferred == 0, "items were lost");
  require(subject.constructed.get() == 0, "ctor and dtor do not pair up");
  if (subject.most_live != 0) require_exactly(zone, subject.most_live);
}

}  // namespace

World::World(std::string_view policy) : pool_items_(kPoolItems) {
  usual_policy = policy;
  plain = &start(general.emplace_back(), {.name = "plain", .size = 2048, .spread = true});
  limited = &start(general.emplace_back(),
                   {.name = "limited",
                    .size = 64,
                    .limit = kHighestLimit,
                    .cache_capacity = 32,
                    .reserve = 20,
                    .context = &limit_callbacks,
                    .on_limit = [](void* context) { static_cast<Counter*>(context)->add(); }});
  Subject& hooked = general.emplace_back();
  start(hooked, with_hooks({.name = "hooked", .size = 256, .cache_capacity = 8, .rcu_backlog = 128},
                           hooked));
  Subject& secondary = general.emplace_back();
  start(secondary, with_hooks({.name = "secondary", .primary = *plain->zone}, secondary));
  add_cache_zone();
  start(general.emplace_back(),
        {.name = "unrecovered", .size = 64, .policy = "uma:size=6,recover=off"});
  start(general.emplace_back(),
        {.name = "slot first", .size = 64, .limit = 3000, .slot_first = true});
  // This zone's pages are mapped at the start and kept, so it must give its full limit even while
  // mmap fails.
  start(exact, {.name = "exact",
                .size = 64,
                .limit = kExactLimit,
                .prealloc = kExactLimit,
                .never_free = true});
  start(scarce, {.name = "scarce", .size = 64, .limit = kScarceLimit});
}

void World::add_cache_zone() {
  for (Item& item : pool_items_) pool_.push_back(&item);
  const auto import = [](void** items, size_t count, void* context) {
    World& world = *static_cast<World*>(context);
    const std::lock_guard lock(world.pool_mutex_);
    count = std::min(count, world.pool_.size());
    std::copy_n(world.pool_.rbegin(), count, items);
    world.pool_.resize(world.pool_.size() - count);
    return count;
  };
  const auto release = [](void* const* items, size_t count, void* context) {
    World& world = *static_cast<World*>(context);
    const std::lock_guard lock(world.pool_mutex_);
    world.pool_.insert(world.pool_.end(), items, items + count);
  };
  start(general.emplace_back(), {.name = "cache",
                                 .size = sizeof(Item),
                                 .align = alignof(Item),
                                 .cache_capacity = 16,
                                 .context = this,
                                 .import = import,
                                 .release = release});
}

void World::audit() {
  settle(exact);
  settle(scarce);
  for (Subject& subject : general) settle(subject);
  reclaim_all(Reclaim::drain_cpus);
  require(plain->zone->stats().slab_bytes == 0, "a drained keg still has slabs");
  for (; !general.empty(); general.pop_back()) {
    general.back().zone.reset();
    require(general.back().initialised.get() == 0, "init and fini do not pair up");
  }
  std::ranges::sort(pool_);
  require(pool_.size() == kPoolItems && std::ranges::adjacent_find(pool_) == pool_.end(),
          "the cache zone did not release each item once");
}

}  // namespace uzone::stress
