// Items for runs that only count.
#pragma once

#include <uzone/zone/depot/item_source.h>

#include <algorithm>
#include <span>

namespace zonesim {

// A cache takes any value but 0 and 1 for an item.
inline void* blank_item() { return reinterpret_cast<void*>(2); }

// No memory lies behind an item, so counts cannot depend on addresses.
struct BlankItems final : uzone::internal::ItemSource {
  size_t import(std::span<void*> out) override {
    std::fill(out.begin(), out.end(), blank_item());
    return out.size();
  }
  void release(std::span<void* const> /*items*/) override {}
};

}  // namespace zonesim
