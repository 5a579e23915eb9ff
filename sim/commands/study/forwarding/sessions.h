// The router's PPPoE sessions, in liburcu's lock-free hash tables under the memb flavour.
#pragma once

#include <urcu/rculfhash.h>
#include <urcu/urcu-memb.h>
#include <uzone/zone/zone.h>

#include <array>
#include <memory>

#include "sim/commands/study/forwarding/headers.h"

namespace zonesim::forwarding {

// Registers the calling thread with liburcu while it lasts. They do not nest.
struct RcuThread {
  RcuThread() { urcu_memb_register_thread(); }
  RcuThread(const RcuThread&) = delete;
  ~RcuThread() { urcu_memb_unregister_thread(); }
};

struct ReadSection {
  ReadSection() { urcu_memb_read_lock(); }
  ReadSection(const ReadSection&) = delete;
  ~ReadSection() { urcu_memb_read_unlock(); }
};

struct Session {
  cds_lfht_node by_id;
  cds_lfht_node by_address;
  uint32_t address;
  uint16_t id;
  Mac mac;
};

// A lane is one forwarding thread, and the subscribers whose sessions it alone may change.
inline constexpr size_t kLanes = 2;

// Made and destroyed by a thread that is not an RcuThread, and otherwise used by those that are.
class Sessions {
 public:
  // Every subscriber starts with a session. Throws std::bad_alloc.
  Sessions();
  Sessions(const Sessions&) = delete;
  ~Sessions();

  // In a ReadSection, which the session outlasts. Null if there is none.
  const Session* with_id(uint16_t id) const { return find_id(id); }
  const Session* with_address(uint32_t address) const;

  // The lane's absent subscriber dials again, and its next one hangs up. False if out of memory.
  bool churn(size_t lane);

  uzone::Zone& zone() { return zone_; }

 private:
  struct DestroyTable {
    void operator()(cds_lfht* table) const { cds_lfht_destroy(table, nullptr); }
  };
  using Table = std::unique_ptr<cds_lfht, DestroyTable>;

  Session* find_id(uint16_t id) const;
  bool dial(uint16_t subscriber);
  void hang_up(uint16_t subscriber);
  void hang_up_all();

  uzone::Zone zone_;
  Table by_id_;
  Table by_address_;
  std::array<uint16_t, kLanes> absent_ = {};  // 0 until the lane's first churn
};

}  // namespace zonesim::forwarding
