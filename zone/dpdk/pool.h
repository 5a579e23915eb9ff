// One rte_mempool's objects, in a zone that has adopted them.
#pragma once

#include <uzone/zone/access.h>
#include <uzone/zone/dpdk/mempool.h>
#include <uzone/zone/zone.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

namespace uzone::internal::dpdk {

[[gnu::tls_model("initial-exec")]] inline constinit thread_local void* last_put = nullptr;

class Pool {
 public:
  static Pool& of(const rte_mempool* mempool) { return *static_cast<Pool*>(mempool->pool_data); }

  // An empty `policy` is the default. Throws as a Zone does.
  Pool(const rte_mempool& mempool, std::string_view policy, bool is_recorded);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool();

  // As rte_mempool_op_populate_default.
  int populate(rte_mempool* mempool, unsigned most, void* address, rte_iova_t iova, size_t bytes,
               rte_mempool_populate_obj_cb_t* add, void* argument);
  // Call this when DPDK starts to free the pool. The gets that follow are not the program's own.
  void stop_recording();

  [[gnu::always_inline]] bool get(std::span<void*> out) {
    if (out.size() != 1) return get_bulk(out);
    void* const object = zone_.alloc();
    if (object != nullptr) out[0] = object;
    return object != nullptr;
  }

  [[gnu::always_inline]] void put(std::span<void* const> objects) {
    if (objects.empty()) return;
    last_put = objects.back();
    if (objects.size() != 1) return zone_.free_bulk(objects);
    if (!is_newcomer(objects[0])) [[likely]] {
      zone_.free(uzone_internal_not_null(objects[0]));
    }
  }

  bool get_and_record(rte_mempool* mempool, std::span<void*> out);
  void put_and_record(std::span<void* const> objects);

  size_t free_count() const { return zone_.free_count(); }

 private:
  // A bulk that this thread has just put comes back newest first, as from DPDK's cache. One from
  // elsewhere keeps its order, as from DPDK's ring. Either rule alone slows testpmd's writes to its
  // mbufs: the first in a pipeline, the second on one core.
  [[gnu::always_inline]] static void put_in_dpdks_order(std::span<void*> out) {
    if (!out.empty() && out.back() == last_put) std::reverse(out.begin(), out.end());
  }
  [[gnu::always_inline]] bool hits(std::span<void*> out) {
    return uzone_internal_rseq_pop_bulk(Access::door_of(zone_), out.data(), out.size());
  }
  bool get_after_miss(std::span<void*> out);
  [[gnu::always_inline]] bool get_bulk(std::span<void*> out) {
    if (!hits(out) && !get_after_miss(out)) return false;
    put_in_dpdks_order(out);
    return true;
  }

  // While it populates a pool, DPDK passes each new object to our callback and then puts it. We
  // ignore that put, and populate() has the zone adopt all the objects at the end.
  bool is_newcomer(const void* object) const {
    return object == newcomer_.load(std::memory_order_relaxed);
  }

  Zone zone_;
  const size_t size_;
  std::atomic<void*> newcomer_ = nullptr;
  std::optional<uint16_t> recorded_as_;
};

}  // namespace uzone::internal::dpdk
