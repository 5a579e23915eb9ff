// A std::pmr::memory_resource over zones of graded sizes.
#pragma once

#include <uzone/zone/zone.h>

#include <memory>
#include <memory_resource>
#include <string_view>

namespace uzone {
inline namespace UZONE_BUILD {

// Safe from any thread. Requests up to 16 KiB go to the zone of their size class, called NAME-SIZE
// and made on first use; larger ones go upstream. Destroying the resource frees every block that it
// has handed out.
class MemoryResource final : public std::pmr::memory_resource {
 public:
  explicit MemoryResource(std::string_view name = "pmr",
                          std::pmr::memory_resource* upstream = std::pmr::new_delete_resource());
  ~MemoryResource() override;

 private:
  struct State;

  void* do_allocate(size_t bytes, size_t align) override;
  void do_deallocate(void* block, size_t bytes, size_t align) override;
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override;

  std::unique_ptr<State> state_;
};

}  // namespace UZONE_BUILD
}  // namespace uzone
