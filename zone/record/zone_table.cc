#include <uzone/zone/record/zone_table.h>

#include <algorithm>

namespace uzone::internal::trace {

uint16_t ZoneTable::join(const Zone& zone) {
  const std::lock_guard lock(mutex_);
  const auto twin = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return !entry.is_taken && entry.zone == zone; });
  const auto number = static_cast<uint16_t>(twin - entries_.begin());
  if (twin != entries_.end()) {
    twin->is_taken = true;
  } else if (number != kNoNumber) {
    entries_.push_back({zone});
  }
  return number;
}

void ZoneTable::leave(uint16_t number) {
  const std::lock_guard lock(mutex_);
  if (number != kNoNumber) entries_[number].is_taken = false;
}

Zone ZoneTable::at(uint16_t number) const {
  const std::lock_guard lock(mutex_);
  return entries_[number].zone;
}

void ZoneTable::mark_all_late() {
  for (Entry& entry : entries_) entry.zone.joined_late = true;
}

}  // namespace uzone::internal::trace
