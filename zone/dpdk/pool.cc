#include <uzone/zone/dpdk/pool.h>

#include <rte_debug.h>
#include <rte_lcore.h>
#include <uzone/zone/record/recorder.h>

#include <new>
#include <vector>

// This variable is in DPDK's own library, which the program was linked with. So it is safe to reach
// it by the fast initial-exec model.
extern "C" {
[[gnu::tls_model("initial-exec")]] RTE_DECLARE_PER_LCORE(unsigned, _lcore_id);
}

namespace uzone::internal::dpdk {
namespace {

// Whether this get is a refill of an lcore's cache. If that fails, DPDK tries again without the
// cache, so only the second failure is recorded.
bool is_first_try(rte_mempool* mempool, void* const* out) {
  const rte_mempool_cache* const cache = rte_mempool_default_cache(mempool, rte_lcore_id());
  return cache != nullptr && out == cache->objs;
}

// Record the lcore's id as the CPU, since DPDK's caches belong to lcores, wherever those run. A
// thread that is not an lcore has no cache.
[[gnu::always_inline]] inline void record(uint16_t zone, uint8_t op, size_t objects,
                                          trace::Timing timing) {
  const unsigned lcore = rte_lcore_id();
  const bool has_cache = lcore < RTE_MAX_LCORE;
  trace::record(zone, has_cache ? lcore : RTE_MAX_LCORE, has_cache ? op : op | trace::kUncached,
                objects, timing);
}

}  // namespace

Pool::Pool(const rte_mempool& mempool, std::string_view policy, bool is_recorded)
    : zone_({.name = mempool.name,
             .size = std::max<size_t>(mempool.elt_size, 1),
             .policy = policy,
             .adopts = true,
             .may_leak = true}),
      size_(mempool.size) {
  if (!is_recorded) return;
  recorded_as_ = trace::join({.origin = trace::Origin::dpdk,
                              .item_size = mempool.elt_size,
                              .limit = mempool.size,
                              .cache_size = mempool.cache_size,
                              .name = {}},
                             mempool.name);
}

Pool::~Pool() { stop_recording(); }

int Pool::populate(rte_mempool* mempool, unsigned most, void* address, rte_iova_t iova,
                   size_t bytes, rte_mempool_populate_obj_cb_t* add, void* argument) {
  struct Intake {
    rte_mempool_populate_obj_cb_t* add;
    void* argument;
    std::vector<void*> objects;
  } intake = {add, argument, {}};
  try {
    const size_t stride = mempool->header_size + mempool->elt_size + mempool->trailer_size;
    intake.objects.reserve(std::min<size_t>(most, bytes / stride));
  } catch (const std::bad_alloc&) {
    return 0;  // after a negative result, DPDK would free the memory twice
  }
  const auto announce = [](rte_mempool* to, void* opaque, void* object, rte_iova_t at) {
    Intake& into = *static_cast<Intake*>(opaque);
    into.add(to, into.argument, object, at);
    into.objects.push_back(object);
    of(to).newcomer_.store(object, std::memory_order_relaxed);
  };
  const int count =
      rte_mempool_op_populate_default(mempool, most, address, iova, bytes, announce, &intake);
  newcomer_.store(nullptr, std::memory_order_relaxed);
  // DPDK has already counted the objects as part of the pool, and that cannot be undone.
  if (!zone_.adopt(intake.objects)) rte_panic("uzone: no memory to list a pool's objects in\n");
  return count;
}

// DPDK's own drivers refuse a get that is larger than the pool without touching the array, so
// callers pass arrays that are shorter than such a count.
[[gnu::noinline]] bool Pool::get_after_miss(std::span<void*> out) {
  return out.size() <= size_ && zone_.alloc_bulk(out);
}

void Pool::stop_recording() {
  if (recorded_as_) trace::leave(*recorded_as_);
  recorded_as_.reset();
}

bool Pool::get_and_record(rte_mempool* mempool, std::span<void*> out) {
  if (!recorded_as_ || out.empty()) return get(out);
  if (out.size() == 1 ? uzone_internal_rseq_pop(Access::door_of(zone_), out.data()) : hits(out))
      [[likely]] {
    put_in_dpdks_order(out);
    record(*recorded_as_, trace::kAlloc, out.size(), trace::Timing::loose);
    return true;
  }
  const bool served = get(out);
  if (!served && is_first_try(mempool, out.data())) return false;
  record(*recorded_as_, served ? trace::kAlloc : trace::kFailure, out.size(),
         trace::Timing::after_loads);
  return served;
}

void Pool::put_and_record(std::span<void* const> objects) {
  if (recorded_as_ && !objects.empty() && !is_newcomer(objects[0]))
    record(*recorded_as_, trace::kFree, objects.size(), trace::Timing::loose);
  put(objects);
}

}  // namespace uzone::internal::dpdk
