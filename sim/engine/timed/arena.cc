#include "sim/engine/timed/arena.h"

#include <fmt/core.h>
#include <uzone/slab/pages.h>

#include "sim/base/random.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kStartStep = size_t{64} << 10;  // the smallest slab
constexpr size_t kStarts = 256;

}  // namespace

Arena::Arena(size_t bytes)
    : bytes_(((bytes + kStarts * kStartStep) / kHugePage + 1) * kHugePage),
      base_(static_cast<std::byte*>(uzone::internal::map_pages(bytes_, kHugePage))) {
  if (base_ == nullptr) throw CannotMeasure(fmt::format("{} MiB cannot be mapped", bytes_ >> 20));
  uzone::internal::advise_huge_pages(base_, bytes_, true);
}

Arena::~Arena() { uzone::internal::unmap_pages(base_, bytes_); }

void Arena::rewind(uint64_t placement) {
  start_ = taken_ = Random(placement).below(kStarts) * kStartStep;
}

void Arena::fault_in() { uzone::internal::fault_in_pages(base_, bytes_); }

std::span<std::byte> Arena::take_pages(size_t bytes) {
  void* const start = take(bytes, kPage, this);
  if (start == nullptr) throw CannotMeasure("the memory set aside for timing ran out");
  return {static_cast<std::byte*>(start), bytes};
}

void* Arena::take(size_t bytes, size_t align, void* arena) {
  Arena& self = *static_cast<Arena*>(arena);
  const std::lock_guard lock(self.mutex_);
  const size_t padding = -(reinterpret_cast<uintptr_t>(self.base_) + self.taken_) & (align - 1);
  if (self.taken_ + padding + bytes > self.bytes_) return nullptr;
  self.taken_ += padding + bytes;
  return self.base_ + self.taken_ - bytes;
}

}  // namespace zonesim
