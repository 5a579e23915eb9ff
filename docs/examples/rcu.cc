// Replacing an item that readers may still be looking at.
#include <pthread.h>
#include <urcu/urcu-memb.h>
#include <uzone/zone/zone.h>

#include <atomic>
#include <cassert>
#include <new>

int main() {
  pthread_atfork(urcu_memb_call_rcu_before_fork, urcu_memb_call_rcu_after_fork_parent,
                 urcu_memb_call_rcu_after_fork_child);

  struct Route {
    int port;
  };
  urcu_memb_register_thread();
  uzone::Zone routes({.name = "route", .size = sizeof(Route)});
  std::atomic<Route*> current = new (routes.alloc()) Route{1};

  urcu_memb_read_lock();
  const Route* seen = current.load();
  bool noted = routes.free_rcu(current.exchange(new (routes.alloc()) Route{2}));
  assert(noted && seen->port == 1);  // intact until the read section ends
  urcu_memb_read_unlock();

  routes.barrier();
  assert(routes.stats().used == 1 && routes.stats().deferred == 0);

  routes.free(current.load());
  urcu_memb_unregister_thread();
}
