#include "tests/zone/runtime/watched_flavor.h"

#include <memory>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace uzone::test {
namespace {

#ifdef __SANITIZE_THREAD__
void acquire(void* address) { __tsan_acquire(address); }
void release(void* address) { __tsan_release(address); }
#else
void acquire(void*) {}
void release(void*) {}
#endif

// liburcu is not instrumented. The end of a read section releases this; a grace period acquires it.
char read_sections;

struct Forwarded : rcu_head {
  rcu_head* head;
  void (*function)(rcu_head*);
};

void run_forwarded(rcu_head* head) {
  acquire(head);
  acquire(&read_sections);
  const std::unique_ptr<Forwarded> forwarded(static_cast<Forwarded*>(head));
  forwarded->function(forwarded->head);
}

rcu_flavor_struct make_flavor() {
  rcu_flavor_struct flavor = urcu_memb_flavor;
  flavor.read_unlock = [] {
    release(&read_sections);
    urcu_memb_read_unlock();
  };
  flavor.update_call_rcu = [](rcu_head* head, void (*function)(rcu_head*)) {
    callbacks_queued.fetch_add(1, std::memory_order_relaxed);
    rcu_head* forwarded = new Forwarded{{}, head, function};
    release(forwarded);
    urcu_memb_call_rcu(forwarded, run_forwarded);
  };
  flavor.update_synchronize_rcu = [] {
    grace_periods_awaited.fetch_add(1, std::memory_order_relaxed);
    urcu_memb_synchronize_rcu();
    acquire(&read_sections);
  };
  return flavor;
}

}  // namespace

const rcu_flavor_struct& watched_flavor() {
  static const rcu_flavor_struct flavor = make_flavor();
  return flavor;
}

}  // namespace uzone::test
