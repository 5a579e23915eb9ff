#include <uzone/zone/runtime/fork/rcu_readers.h>

#include <dlfcn.h>
#include <urcu/urcu-memb.h>
// These two must come after it.
#include <urcu/static/urcu-common.h>
#include <urcu/static/urcu-qsbr.h>

#include <cstddef>
#include <utility>

namespace uzone::internal {
namespace {

// The head is a variable of liburcu's, and so the only link that lies within a loaded object. Null
// if another thread was changing the list.
cds_list_head* head_of(cds_list_head* entry) {
  constexpr size_t kMostThreads = size_t{1} << 22;
  cds_list_head* link = entry->next;
  for (size_t left = kMostThreads; left != 0 && link != nullptr && link != entry; --left) {
    if (Dl_info object; dladdr(link, &object) != 0) return link;
    link = link->next;
  }
  return nullptr;
}

}  // namespace

template <class Reader>
RcuReaders::Flavor RcuReaders::find(const char* flavor_name, const char* reader_name) {
  const auto* const flavor = static_cast<rcu_flavor_struct*>(dlsym(RTLD_DEFAULT, flavor_name));
  auto* const reader = static_cast<Reader*>(dlsym(RTLD_DEFAULT, reader_name));
  if (flavor == nullptr || reader == nullptr) {
    dlerror();
    return {};
  }
  if (reader->registered) return {.own_entry = &reader->node};
  flavor->register_thread();
  flavor->thread_offline();
  return {.own_entry = &reader->node,
          .registered_for_fork = flavor,
          .forget_registration = [](void* own) { static_cast<Reader*>(own)->registered = 0; },
          .reader = reader};
}

void RcuReaders::before_fork() {
  flavors_ = {find<urcu_reader>("urcu_memb_flavor", "urcu_memb_reader"),
              find<urcu_reader>("urcu_mb_flavor", "urcu_mb_reader"),
              find<urcu_reader>("urcu_signal_flavor", "urcu_signal_reader"),
              find<struct urcu_qsbr_reader>("urcu_qsbr_flavor", "urcu_qsbr_reader")};
}

void RcuReaders::in_parent() {
  for (const Flavor& flavor : std::exchange(flavors_, {})) {
    if (flavor.registered_for_fork != nullptr) flavor.registered_for_fork->unregister_thread();
  }
}

// It takes none of liburcu's locks, which a thread that is gone may hold.
void RcuReaders::in_child() {
  for (const Flavor& flavor : std::exchange(flavors_, {})) {
    if (flavor.own_entry == nullptr) continue;
    const bool stays = flavor.registered_for_fork == nullptr;
    if (!stays) flavor.forget_registration(flavor.reader);
    cds_list_head* const head = head_of(flavor.own_entry);
    if (head == nullptr) continue;
    CDS_INIT_LIST_HEAD(head);
    if (stays) cds_list_add(flavor.own_entry, head);
  }
}

}  // namespace uzone::internal
