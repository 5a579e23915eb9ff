// Numbers for the zones that are recorded. They last as long as the process, so a call that is
// still on its way when its zone or its recording ends never lands on another zone.
#pragma once

#include <uzone/zone/record/format.h>

#include <cstdint>
#include <mutex>
#include <vector>

namespace uzone::internal::trace {

class ZoneTable {
 public:
  static constexpr uint16_t kNoNumber = UINT16_MAX;

  // A new zone reuses the number of a destroyed zone with the same description. Returns kNoNumber
  // if the table is full.
  uint16_t join(const Zone& zone);
  void leave(uint16_t number);
  Zone at(uint16_t number) const;

  // For the fork handlers, which hold the lock across the fork. In the child, every zone is marked
  // as joined_late, since it was in use before the child's recording began.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }
  void mark_all_late();

 private:
  struct Entry {
    Zone zone;
    bool is_taken = true;
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

}  // namespace uzone::internal::trace
