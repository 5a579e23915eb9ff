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

  // A zone takes over the number of an equal one that has left. kNoNumber if there is no room.
  uint16_t join(const Zone& zone);
  void leave(uint16_t number);
  Zone at(uint16_t number) const;

  // A fork holds the lock. To a recording in the child, every zone joins late.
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
