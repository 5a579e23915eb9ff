// Takes the threads that a forked child does not have off liburcu's lists of readers.
//
// Only liburcu's bp flavour does that itself. In the others, each reader's entry lies in its
// thread-local storage, which the child's next thread reuses. That breaks the list, and the next
// grace period never ends. liburcu has no call for this, so this works on the entries that its
// headers declare.
#pragma once

#include <array>

struct cds_list_head;
struct rcu_flavor_struct;

namespace uzone::internal {

// One fork's state. The thread that forks makes all three calls.
class RcuReaders {
 public:
  // It calls dlsym and liburcu, so hold no zone's lock.
  void before_fork();
  void in_parent();
  // It must come before liburcu's own handler, which starts a thread. It does, unless the program
  // installed that before it loaded this library.
  void in_child();

 private:
  // A list can be reached only through an entry, so the thread is registered while it forks.
  struct Flavor {
    cds_list_head* own_entry = nullptr;  // null if the process lacks this flavour
    const rcu_flavor_struct* registered_for_fork = nullptr;
    void (*forget_registration)(void* reader) = nullptr;
    void* reader = nullptr;
  };

  template <class Reader>
  static Flavor find(const char* flavor_name, const char* reader_name);

  std::array<Flavor, 4> flavors_ = {};
};

}  // namespace uzone::internal
