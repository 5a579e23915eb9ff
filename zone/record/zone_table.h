// Numbers for the zones that are recorded. They last as long as the process, so a call that is
// still on its way when its zone or its recording ends never lands on another zone.
//
// The table only grows, and has no lock, so it is whole in the child of a fork at any moment.
#pragma once

#include <uzone/zone/record/format.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace uzone::internal::trace {

class ZoneTable {
 public:
  static constexpr uint16_t kNoNumber = UINT16_MAX;

  // A new zone reuses the number of a destroyed zone with the same description. Returns kNoNumber
  // if the table is full.
  uint16_t join(const Zone& zone);
  void leave(uint16_t number);
  const Zone& at(uint16_t number) const { return entries_[number].load()->zone; }

  // For the child of a fork, whose zones were all in use before its own recording began.
  void mark_all_late();

 private:
  struct Entry {
    Zone zone;
    std::atomic<bool> is_taken = true;
  };

  // Filled from the front. In static storage, only the part in use takes memory.
  std::array<std::atomic<Entry*>, kNoNumber> entries_ = {};
};

}  // namespace uzone::internal::trace
