// Where a keg gets its memory: from the kernel, or from the user.
#pragma once

#include <cstddef>

namespace uzone::internal {

// Anonymous memory at a multiple of `align`, or null. Both numbers are multiples of the page size.
void* map_pages(size_t bytes, size_t align);
void unmap_pages(void* pages, size_t bytes);

inline constexpr int kAnyNode = -1;
// Asks that the pages come from a NUMA node while it has any. False if the kernel refuses.
bool prefer_node(void* pages, size_t bytes, int node);

// Asks for transparent huge pages, or for none.
void advise_huge_pages(void* pages, size_t bytes, bool huge);

// Gives the kernel the whole pages within a range, which stays mapped. True if there were any.
bool purge_pages(void* begin, size_t bytes);

// Makes a range resident without changing it, even while other threads write to it.
void fault_in_pages(void* pages, size_t bytes);

// A user's replacement for map_pages and unmap_pages, if `map` is set.
struct UserPages {
  void* (*map)(size_t bytes, size_t align, void* context) = nullptr;
  void (*unmap)(void* pages, size_t bytes, void* context) = nullptr;
  void* context = nullptr;
  size_t unit = 0;  // slabs are multiples of this power of two
};

}  // namespace uzone::internal
