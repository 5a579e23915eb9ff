#include <uzone/slab/pages.h>

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uzone/slab/layout.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace uzone::internal {
namespace {

size_t page_size() { return sysconf(_SC_PAGESIZE); }

char* map_anywhere(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<char*>(pages);
}

}  // namespace

void* map_pages(size_t bytes, size_t align) {
  const size_t padded = bytes + align - page_size();
  char* const start = map_anywhere(padded);
  if (start == nullptr) return nullptr;
  // Take the highest aligned range. Mappings grow downwards, so it touches the previous slab and
  // the kernel merges the two. A large zone thus stays below the kernel's limit on the number of
  // mappings.
  char* const end = start + padded;
  char* const pages = end - bytes - reinterpret_cast<uintptr_t>(end - bytes) % align;
  if (pages != start) munmap(start, pages - start);
  if (pages + bytes != end) munmap(pages + bytes, end - (pages + bytes));
  return pages;
}

void unmap_pages(void* pages, size_t bytes) {
  // munmap fails if it must split a mapping and the process has too many. Free the pages anyway.
  if (munmap(pages, bytes) != 0) purge_pages(pages, bytes);
}

bool prefer_node(void* pages, size_t bytes, int node) {
  constexpr size_t kMostNodes = 1024;  // the largest MAX_NUMNODES that Linux can be built with
  std::array<uint64_t, kMostNodes / 64> nodes = {};
  if (static_cast<size_t>(node) >= kMostNodes) return false;
  nodes[node / 64] = uint64_t{1} << node % 64;
  const int saved = errno;
  // The kernel reads one bit fewer than it is told to. Under mlockall, the pages exist already.
  const bool done = syscall(SYS_mbind, pages, bytes, MPOL_PREFERRED, nodes.data(), kMostNodes + 1,
                            MPOL_MF_MOVE) == 0;
  errno = saved;
  return done;
}

void advise_huge_pages(void* pages, size_t bytes, bool huge) {
  madvise(pages, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

bool purge_pages(void* begin, size_t bytes) {
  const auto address = reinterpret_cast<uintptr_t>(begin);
  const uintptr_t first = round_up(address, page_size());
  const uintptr_t last = (address + bytes) & ~(page_size() - 1);
  return first < last && madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED) == 0;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void fault_in_pages(void* pages,
                                                                          size_t bytes) {
#ifdef MADV_POPULATE_WRITE
  if (madvise(pages, bytes, MADV_POPULATE_WRITE) == 0) return;
#endif
  const size_t step = page_size();
  for (size_t offset = 0; offset < bytes; offset += step) {
    __atomic_fetch_or(static_cast<volatile char*>(pages) + offset, 0, __ATOMIC_RELAXED);
  }
}

}  // namespace uzone::internal
