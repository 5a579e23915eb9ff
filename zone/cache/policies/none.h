// No cache: every call goes to the depot.
#pragma once

#include <uzone/zone/cache/miss.h>

namespace uzone::internal {

struct None final : Policy {
  static constexpr PolicyTraits kTraits{.name = "none", .buckets = 0, .min_size = 0, .max_size = 0};
  static constexpr size_t bucket_items(size_t /*size*/) { return 0; }

  bool alloc(Miss& miss, std::span<void*> out) override { return miss.refill(out, 0, 0); }
  void free(Miss& miss, std::span<void* const> items) override { miss.bypass(items); }
};

}  // namespace uzone::internal
