// Memory that timed zones take their slabs from, so that no sample pays for page faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

namespace zonesim {

// One mapping on huge pages, handed out in order. Its pages are faulted in as they are first used.
class Arena {
 public:
  // At least `bytes` can be taken after each rewind(). Throws CannotMeasure.
  explicit Arena(size_t bytes);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Makes the whole arena available again, so nothing that was taken may still be in use.
  // `placement` chooses the starting offset. Samples with the same placement get the same physical
  // pages and cache sets, and samples with another get different ones.
  void rewind(uint64_t placement);
  // Rewinds to the start of a huge page, so that the padding between slabs is the same in every
  // run.
  void rewind() { start_ = taken_ = 0; }
  // The bytes taken since the last rewind, with padding.
  size_t taken() const { return taken_ - start_; }

  // Makes every page resident now.
  void fault_in();
  // The next `bytes`, on a page boundary. Throws CannotMeasure.
  std::span<std::byte> take_pages(size_t bytes);

  // Null when it has run out. Fit for ZoneOptions::map_pages, with the arena as the context.
  static void* take(size_t bytes, size_t align, void* arena);

 private:
  size_t bytes_;
  std::byte* base_;
  std::mutex mutex_;  // zones grow on any thread
  size_t start_ = 0;
  size_t taken_ = 0;
};

}  // namespace zonesim
