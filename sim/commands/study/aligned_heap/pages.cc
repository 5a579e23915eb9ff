// One mapping, faulted in at the start and handed out in order.
#include "sim/commands/study/aligned_heap/pages.h"

#include <fmt/format.h>
#include <uzone/slab/pages.h>

#include "sim/commands/study/aligned_heap/vector.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::aligned_heap {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kHugePage = 2 << 20;

}  // namespace

Pages::Pages(size_t bytes)
    : bytes_((bytes / kHugePage + 1) * kHugePage),
      base_(static_cast<std::byte*>(uzone::internal::map_pages(bytes_, kHugePage))) {
  if (base_ == nullptr) throw CannotMeasure(fmt::format("{} MiB cannot be mapped", bytes_ >> 20));
  uzone::internal::advise_huge_pages(base_, bytes_, true);
  uzone::internal::fault_in_pages(base_, bytes_);
}

Pages::~Pages() { uzone::internal::unmap_pages(base_, bytes_); }

void* Pages::try_take(size_t bytes, size_t align) {
  const size_t start = taken_ + (-(reinterpret_cast<uintptr_t>(base_) + taken_) & (align - 1));
  if (start + bytes > bytes_) return nullptr;
  taken_ = start + bytes;
  return base_ + start;
}

std::span<std::byte> Pages::take(size_t bytes) {
  void* start = try_take(bytes, kPage);
  if (start == nullptr) throw CannotMeasure("the memory set aside for the study ran out");
  return {static_cast<std::byte*>(start), bytes};
}

uzone::ZoneOptions Pages::zone_options() {
  return {.name = "vectors",
          .size = kVectorBytes,
          .align = kVectorAlign,
          .align_offset = kVectorOffset,
          .context = this,
          .map_pages = [](size_t bytes, size_t align, void* pages) {
            return static_cast<Pages*>(pages)->try_take(bytes, align);
          }};
}

}  // namespace zonesim::aligned_heap
