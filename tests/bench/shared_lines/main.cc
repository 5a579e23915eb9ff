// Plays many CPUs on one thread, for shared_lines.py to watch every store.
// Usage: shared_lines CPUS PATTERN whole|sharded
//
// A store to marks[N] says that CPU N runs from there on. The last mark starts and ends the count.
#include <uzone/zone/cache/chosen_policy.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

#include "sim/engine/cache/model_cache.h"

namespace {

using namespace uzone::internal;

constexpr size_t kMostCpus = 256;
constexpr size_t kCpusPerCache = 8;
constexpr size_t kDomains = 2;
constexpr size_t kBulk = 128;
constexpr size_t kDeepest = 32;  // bulks in one CPU's queue
constexpr size_t kRounds = 8;

std::array<volatile char, kMostCpus + 1> marks;

// An item is a number that says its domain.
class Numbers final : public ItemSource {
 public:
  size_t import(std::span<void*> out) override { return import_for(0, out); }
  size_t import_for(size_t domain, std::span<void*> out) override {
    for (void*& item : out) item = reinterpret_cast<void*>(kDomains + domain);
    return out.size();
  }
  void release(std::span<void* const>) override {}
  // In these patterns no cache holds items of two domains.
  HomeRun first_run(std::span<void* const> items) const override {
    return {reinterpret_cast<uintptr_t>(items[0]) % kDomains, items.size()};
  }
};

class Machine {
 public:
  Machine(size_t cpus, bool is_sharded, std::array<void*, kBulk>& bulk)
      : backend_({.geometry = policy_.geometry(), .shards = shard_map(cpus, is_sharded)}, source_),
        bulk_(bulk) {
    for (size_t cpu = 0; cpu < cpus; ++cpu) {
      const size_t shard = is_sharded ? cpu / kCpusPerCache : 0;
      caches_.push_back(std::make_unique<zonesim::ModelCache>(*policy_.info, backend_));
      caches_.back()->set_shard(shard);
      if (!backend_.depot().preallocate((cpu + 1) * (kDeepest + 8) * kBulk / 2, shard))
        std::abort();
    }
  }

  // One CPU allocates and another frees.
  void pass(size_t from, size_t to, size_t bulks) {
    for (size_t i = 0; i < bulks; ++i) {
      alloc(from);
      free(to);
    }
  }
  void alloc(size_t cpu) {
    marks[cpu] = 1;
    if (!caches_[cpu]->alloc_bulk(bulk_)) std::abort();
  }
  // Items are alike but for their domain, so the last bulk stands for any from the same one.
  void free(size_t cpu) {
    marks[cpu] = 1;
    caches_[cpu]->free_bulk(bulk_);
  }
  void hold_items_of(size_t domain) { bulk_.fill(reinterpret_cast<void*>(kDomains + domain)); }
  uint64_t trips() const { return backend_.depot().trips(); }

 private:
  static ShardMap shard_map(size_t cpus, bool is_sharded) {
    if (!is_sharded) return {};
    ShardMap map = {.domain_of_shard = {}, .keeps_homes = true};
    for (size_t cpu = 0; cpu < cpus; cpu += kCpusPerCache)
      map.domain_of_shard.push_back(cpu * kDomains / cpus);
    return map;
  }

  const ChosenPolicy policy_ = choose_policies("adaptive", 512, "capacity").usual;
  Numbers source_;
  zonesim::ModelBackend backend_;
  std::vector<std::unique_ptr<zonesim::ModelCache>> caches_;
  std::array<void*, kBulk>& bulk_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const size_t cpus = std::strtoul(argv[1], nullptr, 10);
  if (cpus == 0 || cpus > kMostCpus || cpus % 32 != 0) return 2;
  const std::string_view pattern = argv[2];
  // How far a pipeline's second CPU is from its first.
  const size_t distance = pattern == "cache" ? 1 : pattern == "domain" ? kCpusPerCache : cpus / 2;
  // Stores to the stack are not counted, since real threads would each have their own.
  std::array<void*, kBulk> bulk = {};
  Machine& machine = *new Machine(cpus, std::string_view(argv[3]) == "sharded", bulk);
  std::array<size_t, kMostCpus> depths = {};
  std::minstd_rand random(1);
  std::printf("marks %p\nstack %p\n", const_cast<char*>(marks.data()), static_cast<void*>(&random));
  std::fflush(stdout);

  const auto play = [&](size_t rounds) {
    for (size_t turn = 0; turn < rounds * cpus; ++turn) {
      const size_t cpu = random() % cpus;
      if (pattern != "queue") {
        const size_t first = cpu / distance % 2 == 0 ? cpu : cpu - distance;
        machine.pass(first, first + distance, 2);
        continue;
      }
      machine.hold_items_of(cpu * kDomains / cpus);
      const size_t goal = random() % kDeepest;
      for (; depths[cpu] < goal; ++depths[cpu]) machine.alloc(cpu);
      for (; depths[cpu] > goal; --depths[cpu]) machine.free(cpu);
    }
  };
  play(kRounds / 2);
  const uint64_t before = machine.trips();
  marks[kMostCpus] = 1;
  play(kRounds);
  marks[kMostCpus] = 1;
  std::printf("trips %lu\n", static_cast<unsigned long>(machine.trips() - before));
  std::fflush(stdout);
  std::_Exit(0);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
