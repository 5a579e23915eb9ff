#include <uzone/zone/record/zone_table.h>

namespace uzone::internal::trace {

uint16_t ZoneTable::join(const Zone& zone) {
  for (uint16_t number = 0; number != kNoNumber; ++number) {
    Entry* entry = entries_[number].load();
    if (entry == nullptr) {
      auto* const made = new Entry{zone};
      if (entries_[number].compare_exchange_strong(entry, made)) return number;
      delete made;
    } else if (!entry->is_taken.load() && entry->zone == zone && !entry->is_taken.exchange(true)) {
      return number;
    }
  }
  return kNoNumber;
}

void ZoneTable::leave(uint16_t number) {
  if (number != kNoNumber) entries_[number].load()->is_taken.store(false);
}

void ZoneTable::mark_all_late() {
  for (Entry* const entry : entries_) {
    if (entry == nullptr) break;
    entry->zone.joined_late = true;
  }
}

}  // namespace uzone::internal::trace
