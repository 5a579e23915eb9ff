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
  // `keg` is null in a cache zone. All three outlive this.
  ZoneSource(const ZoneOptions& options, const std::shared_ptr<Keg>& keg, Hooks& hooks);
  // Gives a keg that other zones use the items that never came back.
  ~ZoneSource() override;

  size_t import(std::span<void*> out) override;
  void release(std::span<void* const> items) override;

 private:
  void give_back(std::span<void* const> items);

  const ZoneOptions& options_;
  const std::shared_ptr<Keg>& keg_;
  Hooks& hooks_;
  const Keg::Owner owner_;
  size_t taken_ = 0;
};

}  // namespace uzone::internal
