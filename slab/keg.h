// A keg carves items of one layout from slabs. Every call is safe from any thread.
//
//   carved = taken + free in slabs
#pragma once

#include <uzone/slab/layout.h>
#include <uzone/slab/pages.h>
#include <uzone/slab/slab.h>

#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <span>

namespace uzone::internal {

struct KegOptions {
  UserPages user_pages = {};
  bool huge_pages = true;   // once the keg is large
  bool never_free = false;  // keep every page until the keg is destroyed
  bool tags = false;        // a byte of metadata for each item
  void (*before_unmap)(void* pages, size_t bytes) = nullptr;
};

struct KegCounts {
  size_t carved = 0;
  size_t free = 0;
  size_t slabs = 0;
  size_t bytes = 0;
};

class Keg {
 public:
  explicit Keg(const Layout& layout, const KegOptions& options = {});
  Keg(const Keg&) = delete;
  Keg& operator=(const Keg&) = delete;
  // Frees every slab, whatever is still taken.
  ~Keg();

  // Tells apart the zones that share the keg. The first is 0, and its items cost no record.
  using Owner = uint32_t;
  Owner new_owner();

  // Fills `out` from partial slabs, then empty ones, then new ones. Short only when out of memory.
  size_t take(std::span<void*> out, Owner owner = 0);
  void put(std::span<void* const> items);
  // Puts back whatever `owner` has taken, but from a slab that had no memory for the record.
  void put_all_of(Owner owner);

  // These three call the kernel for each slab, and let others take and put meanwhile.

  // Frees the empty slabs, if their pages can be given back.
  void trim();
  // Gives the kernel the free pages of partial slabs too, so that one item does not pin 2 MiB.
  void purge();
  // Makes every slab resident.
  void fault_in();

  struct Place {
    Slab* slab = nullptr;  // null: the address is in no item of this keg
    size_t index = 0;
    size_t offset = 0;  // from the item's start
  };
  Place locate(const void* address) const;

  // A number by which a zone on this keg tells its tags from the others'. Zones beyond the first
  // kSharedMark all get that one.
  static constexpr uint8_t kSharedMark = 63;
  uint8_t claim_mark();
  void return_mark(uint8_t mark);

  const Layout& layout() const { return layout_; }
  bool has_user_pages() const { return options_.user_pages.map != nullptr; }
  KegCounts counts() const;

  // Calls visit(item, tag) for each taken item. Requires tags; the keg is locked meanwhile.
  template <class Visit>
  void for_each_taken(Visit visit) const {
    const std::lock_guard lock(mutex_);
    for (const SlabList* list : {&partial_, &full_, &withheld_}) {
      for (Slab* slab = list->front(); slab != nullptr; slab = slab->next) {
        for (size_t i = 0; i < slab->items; ++i) {
          if (!slab->is_free(i)) visit(item_at(*slab, i), slab->tags()[i]);
        }
      }
    }
  }

 private:
  // Each of these requires mutex_.
  Slab* slab_to_take_from(std::unique_lock<std::mutex>& lock);
  Slab* grow();
  Slab* add_slab(size_t bytes, size_t align);
  void put_at(Slab& slab, size_t index);
  void forget(Slab* slab);
  void set_withheld(Slab& slab, bool withheld);
  SlabList& list_of(const Slab& slab);

  // These require round_mutex_, which keeps every slab in being, and not mutex_.
  Slab* start_round(std::initializer_list<const SlabList*> lists);
  void trim_slab(Slab* slab);
  void purge_slab(Slab& slab);

  void destroy(Slab* slab) const;
  void unmap(void* base, size_t bytes) const;

  char* item_at(const Slab& slab, size_t index) const {
    return slab.base + layout_.offset_of(index);
  }

  const Layout layout_;
  const KegOptions options_;
  std::mutex round_mutex_;  // before mutex_
  mutable std::mutex mutex_;
  SlabList partial_, empty_, full_, withheld_;
  bool is_in_transit_ = false;  // a slab is withheld, or forgotten but not yet unmapped
  Owner owners_ = 0;
  KegCounts counts_;
  uint64_t claimed_marks_ = 0;
};

}  // namespace uzone::internal
