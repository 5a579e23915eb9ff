// A zone's source of items: its own keg, its primary's, or the user's import and release.
#pragma once

#include <uzone/slab/keg.h>
#include <uzone/zone/depot/item_source.h>
#include <uzone/zone/options.h>
#include <uzone/zone/runtime/hooks.h>

#include <memory>

namespace uzone::internal {

// Null for a cache zone.
std::shared_ptr<Keg> make_keg(const ZoneOptions& options, bool checked);

class ZoneSource final : public ItemSource {
 public:
  ZoneSource(const ZoneOptions& options, Keg* keg, Hooks& hooks)
      : options_(options), keg_(keg), hooks_(hooks) {}

  size_t import(std::span<void*> out) override;
  void release(std::span<void* const> items) override;

 private:
  void give_back(std::span<void* const> items);

  const ZoneOptions& options_;
  Keg* const keg_;
  Hooks& hooks_;
};

}  // namespace uzone::internal
