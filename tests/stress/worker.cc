#include "tests/stress/worker.h"

#include <sched.h>
#include <uzone/zone/burst.h>

#include <array>
#include <memory>
#include <random>
#include <utility>

#include "tests/stress/interrupts.h"
#include "tests/zone/runtime/watched_flavor.h"

namespace uzone::stress {
namespace {

constexpr size_t kLargestBulk = 80;
static_assert(kExactLimit <= kLargestBulk);
constexpr size_t kMostHeld = 100;
constexpr size_t kMostNested = 3;
constexpr size_t kLongestLife = 20'000;  // steps
constexpr int kStampBits = 32;           // below the thread's number

// What one thread has of one zone.
struct Holding {
  Subject* subject;
  std::vector<Owned> items = {};
  std::unique_ptr<Cache> cache = nullptr;
};

class Worker {
 public:
  Worker(World& world, uint64_t number)
      : world_(world), random_(number), stamp_(number << kStampBits) {
    for (Subject& subject : world.general) {
      general_.push_back({.subject = &subject});
      if (one_in(4)) general_.back().cache = std::make_unique<Cache>(*subject.zone);
    }
  }

  void run() {
    for (size_t left = below(kLongestLife); left != 0; --left) {
      if (world_.stopping.load(std::memory_order_relaxed)) break;
      step();
    }
    for (Holding& holding : general_) {
      while (!holding.items.empty()) free(holding, *holding.subject->zone);
    }
    world_.calls.add(calls_);
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }
  bool one_in(size_t n) { return below(n) == 0; }

  void step() {
    Holding& holding = general_[below(general_.size())];
    if (one_in(300)) return maintain(holding);
    if (one_in(300)) return queue_for_scarce();
    if (one_in(8)) return use_exact();
    if (one_in(20)) return read(holding);
    if (one_in(10)) return publish(holding);
    if (one_in(20)) return pass_on(holding);
    if (one_in(20) && open_bursts_ < kMostNested) {
      if (holding.cache != nullptr && one_in(2)) return poll(holding, *holding.cache);
      return poll(holding, *holding.subject->zone);
    }
    if (holding.cache != nullptr && !one_in(4)) return alloc_or_free(holding, *holding.cache);
    alloc_or_free(holding, *holding.subject->zone);
  }

  // Anything may happen while the burst is open, other bursts and sleeps included.
  template <class Source>
  void poll(Holding& holding, Source& source) {
    Burst burst(source);
    world_.bursts.add();
    ++open_bursts_;
    for (size_t left = below(40); left != 0; --left) {
      if (one_in(20)) step();
      if (one_in(500)) sched_yield();
      alloc_or_free(holding, burst);
    }
    --open_bursts_;
  }

  template <class Via>
  void alloc_or_free(Holding& holding, Via& via) {
    if (below(kMostHeld) < holding.items.size()) return free(holding, via);
    AllocOptions options{.use_reserve = one_in(20)};
    if (one_in(200)) options.wait = std::chrono::microseconds(below(500));
    alloc(holding, via, one_in(8) ? 1 + below(kLargestBulk) : 1, options);
  }

  template <class Via>
  bool alloc(Holding& holding, Via& via, size_t count, const AllocOptions& options = {}) {
    ++calls_;
    const std::span out(buffer_.data(), count);
    if (options.use_reserve || options.wait.count() != 0) {
      if (!via.alloc_bulk(out, options)) return false;
    } else if (count == 1) {
      out[0] = via.alloc();
      if (out[0] == nullptr) return false;
    } else if (!via.alloc_bulk(out)) {
      return false;
    }
    for (void* item : out) holding.items.push_back(claim(item, ++stamp_));
    count_live(*holding.subject, static_cast<int64_t>(count));
    return true;
  }

  template <class Via>
  void free(Holding& holding, Via& via) {
    ++calls_;
    if (!one_in(8)) return via.free(give_up(holding));
    const std::span items(buffer_.data(), 1 + below(std::min(kLargestBulk, holding.items.size())));
    for (void*& item : items) item = give_up(holding);
    via.free_bulk(items);
  }

  static void count_live(Subject& subject, int64_t change) {
    if (subject.most_live == 0) return;
    require(subject.live.add(change) <= static_cast<int64_t>(subject.most_live),
            "more items are live than the limit allows");
  }

  Owned pick(Holding& holding) {
    std::swap(holding.items[below(holding.items.size())], holding.items.back());
    const Owned owned = holding.items.back();
    holding.items.pop_back();
    return owned;
  }

  void* give_up(Holding& holding) {
    count_live(*holding.subject, -1);
    return disown(pick(holding));
  }

  void pass_on(Holding& holding) {
    if (holding.items.empty()) return;
    Item* item = holding.subject->swap(pick(holding).item);
    if (item != nullptr) holding.items.push_back({item, item->stamp});
  }

  // Large calls, freed at once, keep the zone going in and out of being short.
  void use_exact() {
    Holding holding{&world_.exact};
    Zone& zone = *world_.exact.zone;
    const size_t count = 1 + below(kExactLimit);
    const auto booking = static_cast<int64_t>(count);
    if (world_.booked.add(booking) <= static_cast<int64_t>(kExactLimit)) {
      if (one_in(4)) {
        Burst burst(zone);
        alloc_and_free(holding, burst, count);
      } else {
        one_in(2) ? alloc_and_free(holding, zone, count)
                  : alloc_and_free(holding, exact_cache_, count);
      }
    }
    world_.booked.add(-booking);
  }

  template <class Via>
  void alloc_and_free(Holding& holding, Via& via, size_t count) {
    require(alloc(holding, via, count), "an allocation failed below the limit");
    while (!holding.items.empty()) free(holding, via);
  }

  void queue_for_scarce() {
    Holding holding{&world_.scarce};
    Zone& zone = *world_.scarce.zone;
    Interrupts::block(true);
    if (one_in(3)) return use_scarce(holding, zone);
    if (one_in(2)) return use_scarce(holding, scarce_cache_);
    Burst burst(zone);
    use_scarce(holding, burst);
  }

  template <class Via>
  void use_scarce(Holding& holding, Via& via) {
    const bool served = alloc(holding, via, 1 + below(2), {.wait = kForever});
    Interrupts::block(false);
    require(served, "a wait with no timeout failed");
    if (one_in(4)) sched_yield();
    while (!holding.items.empty()) free(holding, via);
    if (one_in(4)) sched_yield();
  }

  void publish(Holding& holding) {
    if (holding.items.empty()) return;
    Subject& subject = *holding.subject;
    Item* old = subject.published.exchange(pick(holding).item, std::memory_order_acq_rel);
    if (old == nullptr) return;
    ++calls_;
    count_live(subject, -1);
    if (subject.zone->free_rcu(disown({old, old->stamp}))) return;
    require(rcu_.read_ongoing() != 0, "free_rcu failed outside a read section");
    // With no memory to note it in: wait until the read section is over.
    unnoted_ = old;
  }

  void read(Holding& holding) {
    rcu_.read_lock();
    if (const Item* item = holding.subject->published.load(std::memory_order_acquire)) {
      const volatile uint64_t& stamp = item->stamp;
      const uint64_t seen = stamp;
      if (one_in(4)) publish(holding);
      if (one_in(100)) sched_yield();
      require(stamp == seen, "an item was reused during a read section");
    }
    rcu_.read_unlock();
    require(holding.subject->zone->free_rcu(std::exchange(unnoted_, nullptr)),
            "free_rcu failed outside a read section");
  }

  void maintain(Holding& holding) {
    ++calls_;
    Zone& zone = *holding.subject->zone;
    if (one_in(30)) return zone.barrier();
    if (one_in(30)) return reclaim_all(static_cast<Reclaim>(below(3)));
    if (one_in(10)) return zone.reclaim(static_cast<Reclaim>(below(3)));
    if (one_in(10)) return world_.limited->zone->set_limit(kHighestLimit - below(1000));
    if (one_in(10)) return require(!all_zone_stats().empty(), "the zones are not listed");
    if (one_in(2)) return world_.exact.zone->reclaim(Reclaim::drain_cpus);
    if (holding.cache != nullptr) return holding.cache->flush();
    const size_t most = holding.subject->most_live;
    require(most == 0 || zone.stats().used <= most, "the statistics exceed the limit");
  }

  World& world_;
  const rcu_flavor_struct& rcu_ = test::watched_flavor();
  std::mt19937_64 random_;
  uint64_t stamp_;
  int64_t calls_ = 0;
  size_t open_bursts_ = 0;
  std::vector<Holding> general_;
  Cache exact_cache_{*world_.exact.zone};
  Cache scarce_cache_{*world_.scarce.zone};
  Item* unnoted_ = nullptr;
  std::array<void*, kLargestBulk> buffer_ = {};
};

}  // namespace

void work(World& world, uint64_t number) {
  const test::RcuThread registered;
  const Interrupts interrupts(world, (number << kStampBits) + (uint64_t{1} << (kStampBits - 1)));
  Worker(world, number).run();
}

}  // namespace uzone::stress
