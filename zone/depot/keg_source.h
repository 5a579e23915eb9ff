// A keg as a zone's source of items.
#pragma once

#include <uzone/slab/keg.h>
#include <uzone/zone/depot/item_source.h>

namespace uzone::internal {

class KegSource final : public ItemSource {
 public:
  KegSource(size_t size, size_t align) : keg_(Layout(size, align, 0, Spacing::coloured)) {}

  size_t import(std::span<void*> out) override { return keg_.take(out); }
  void release(std::span<void* const> items) override { keg_.put(items); }

  const Keg& keg() const { return keg_; }

 private:
  Keg keg_;
};

}  // namespace uzone::internal
