#include <uzone/zone/record/call_queue.h>

#include <sys/mman.h>

#include <new>

namespace uzone::internal::trace {

CallQueue* CallQueue::claim() {
  for (CallQueue* queue = first(); queue != nullptr; queue = queue->next_) {
    if (!queue->is_owned_.load(std::memory_order_relaxed) && !queue->is_owned_.exchange(true))
      return queue;
  }
  // Use mmap, because the program's malloc may itself be built on a zone. Pages become resident
  // only as the queue fills.
  void* const pages =
      mmap(nullptr, sizeof(CallQueue), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  auto* const queue = new (pages) CallQueue;
  queue->next_ = first();
  while (!first_.compare_exchange_weak(queue->next_, queue)) {
  }
  return queue;
}

void CallQueue::reset() {
  pop_to(head());
  is_pushing.store(false);
  give_up();
}

}  // namespace uzone::internal::trace
