// Makes a Subject from a Pool: a class constructed from a PoolSpec, whose port(thread) gives a
// Port. A Port may have a static enter_thread(), which each thread calls before the clock starts.
#pragma once

#include <deque>
#include <optional>

#include "sim/engine/timed/paired.h"
#include "sim/engine/timed/pinned.h"
#include "tests/bench/call_times.h"
#include "tests/bench/patterns.h"
#include "tests/bench/router_calls.h"

namespace bench {

// How many laps fill a sample.
uint64_t laps_per_sample(const zonesim::RunLaps& run, const Case& one);
// Nanoseconds an item, after a warm-up.
double time_laps(const zonesim::RunLaps& run, const Case& one, uint64_t laps);
// One core for each thread, dealt in turn.
std::vector<int> cores_for(size_t threads);

template <class Pool>
class Trial {
 public:
  using Port = decltype(std::declval<Pool>().port(0));

  template <class... Extra>
  Trial(const Case& one, uint64_t placement, const Extra&... extra)
      : case_(one), cores_(cores_for(one.threads())) {
    for (PoolSpec spec : one.pools) {
      spec.placement = placement++;
      pools_.emplace_back(spec, extra...);
    }
    for (size_t thread = 0; thread < one.threads(); ++thread) {
      for (Pool& pool : pools_) ports_.push_back(pool.port(thread));
    }
    if (one.window) {
      router_.emplace(*one.window);
      pinned([&](size_t) { play_whole(one.window->setup[0]); });
    }
    if (one.pools.front().limit != 0) pinned([&](size_t) { run_out(); });
  }
  // A failure to tear down ends the benchmark.
  ~Trial() {  // NOLINT(bugprone-exception-escape)
    if (router_) pinned([&](size_t) { play_whole(case_.window->teardown[0]); });
  }

  std::chrono::nanoseconds run(uint64_t laps) {
    ring_.sent = ring_.received = 0;
    return pinned([&](size_t thread) { run_thread(thread, laps); });
  }

  double slowest_call() {
    times_.reserve(2 * case_.items_per_lap);
    times_.clear();
    run(1);
    return percentile_9999(times_);
  }

 private:
  std::chrono::nanoseconds pinned(const std::function<void(size_t thread)>& work) {
    return zonesim::run_pinned(cores_, work, zonesim::enter_thread<Port>);
  }

  void play_whole(const zonesim::Program& program) {
    const auto end = static_cast<uint32_t>(program.size());
    router_->run(std::span(ports_), program, {&end, 1}, 1);
  }

  // The items that stay live go with the pool.
  void run_out() {
    std::vector<void*> items;
    while (void* item = open_poll(ports_[0]).alloc()) items.push_back(item);
    for (void* item : std::span(items).last(case_.left_free)) open_poll(ports_[0]).free(item);
  }

  void run_thread(size_t thread, uint64_t laps) {
    const Port port = ports_[thread];
    switch (case_.pattern) {
      case Pattern::pair:
        return run_pairs(port, laps);
      case Pattern::burst:
        return run_bursts(port, laps);
      case Pattern::bulk:
        return run_bulks(port, case_.steps, laps);
      case Pattern::shaper:
        return run_shaper(port, case_.steps, laps);
      case Pattern::pipeline:
        return thread == 0 ? run_producer(port, ring_, case_.items_per_lap, laps)
                           : run_consumer(port, ring_, case_.items_per_lap, laps);
      case Pattern::slowest_call:
        return run_shaper(TimedCalls<Port>{port, &times_}, case_.steps, laps);
      case Pattern::refusal:
        return run_refusals(port, laps);
      case Pattern::router:
        return router_->run(std::span(ports_), case_.window->lap[0], case_.poll_ends, laps);
    }
  }

  HandOver ring_;
  const Case& case_;
  const std::vector<int> cores_;
  std::deque<Pool> pools_;
  std::vector<Port> ports_;
  std::optional<RouterCalls> router_;
  std::vector<std::chrono::nanoseconds> times_;
};

template <class Pool>
class ErasedPool final : public AnyPool {
 public:
  template <class... Extra>
  explicit ErasedPool(const PoolSpec& spec, const Extra&... extra) : pool_(spec, extra...) {}
  void* alloc() override { return open_poll(port_).alloc(); }
  void free(void* item) override { open_poll(port_).free(item); }

 private:
  Pool pool_;
  decltype(pool_.port(0)) port_ = pool_.port(0);
};

// `extra` goes to the pools' constructors.
template <class Pool, class... Extra>
Subject subject_of(std::string name, Kind kind, Extra... extra) {
  const auto prepare = [kind, extra...](const Case& one) -> Sampler {
    const bool has_limits = kind == Kind::ours || kind == Kind::mempool;
    if (one.pools.front().limit != 0 && !has_limits) return {};
    // Each sample has new pools. They are made before the last ones are destroyed, and so lie at
    // other addresses.
    return [&one, extra..., trial = std::shared_ptr<Trial<Pool>>(),
            laps = uint64_t{0}](size_t round) mutable {
      trial = std::make_shared<Trial<Pool>>(one, round * one.pools.size(), extra...);
      if (one.pattern == Pattern::slowest_call) {
        trial->slowest_call();
        return trial->slowest_call();
      }
      const zonesim::RunLaps run = [&trial](uint64_t count) { return trial->run(count); };
      if (laps == 0) laps = laps_per_sample(run, one);
      return time_laps(run, one, laps);
    };
  };
  const auto make_pool = [extra...](const PoolSpec& spec) -> std::unique_ptr<AnyPool> {
    return std::make_unique<ErasedPool<Pool>>(spec, extra...);
  };
  return {std::move(name), kind, prepare, make_pool};
}

// Serves a bulk as single calls.
template <class Port>
struct Singly {
  bool alloc_bulk(std::span<void*> out) {
    for (void*& item : out) {
      item = static_cast<Port*>(this)->alloc();
      if (item == nullptr) return false;
    }
    return true;
  }
  void free_bulk(std::span<void* const> items) {
    for (void* item : items) static_cast<Port*>(this)->free(item);
  }

 private:
  Singly() = default;
  friend Port;
};

}  // namespace bench
