#include <uzone/zone/record/call_queue.h>

#include <sys/mman.h>

#include <memory>
#include <mutex>
#include <new>
#include <utility>

namespace uzone::internal::trace {
namespace {

// The mutex is held to change the list or a queue's owner. While there is a Reader only it removes
// queues, so it can walk the list without the mutex. Each change is one store, so the list is whole
// in the child of a fork.
constinit std::mutex list_mutex;
constinit std::atomic<CallQueue*> newest = nullptr;
constinit bool has_reader = false;

}  // namespace

template <class Test>
void CallQueue::unmap_if(Test is_unwanted) {
  for (std::atomic<CallQueue*>* link = &newest; CallQueue* const queue = link->load();) {
    if (is_unwanted(*queue)) {
      link->store(queue->next());
      munmap(queue, sizeof(CallQueue));
    } else {
      link = &queue->next_;
    }
  }
}

void CallQueue::unmap_finished() {
  unmap_if([](const CallQueue& queue) {
    return !queue.is_owned_ && (!has_reader || queue.tail() == queue.head());
  });
}

CallQueue::Reader::Reader() {
  const std::lock_guard lock(list_mutex);
  has_reader = true;
}

CallQueue::Reader::~Reader() {
  const std::lock_guard lock(list_mutex);
  has_reader = false;
  unmap_finished();
}

CallQueue* CallQueue::Reader::first() const { return newest.load(); }

void CallQueue::Reader::tidy() const {
  const std::lock_guard lock(list_mutex);
  unmap_finished();
}

CallQueue* CallQueue::claim() {
  const std::lock_guard lock(list_mutex);
  for (CallQueue* queue = newest.load(); queue != nullptr; queue = queue->next()) {
    if (!std::exchange(queue->is_owned_, true)) return queue;
  }
  // Use mmap, because the program's malloc may itself be built on a zone. Pages become resident
  // only as the queue fills.
  void* const pages =
      mmap(nullptr, sizeof(CallQueue), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  auto* const queue = new (pages) CallQueue;
  queue->next_.store(newest.load());
  newest.store(queue);
  return queue;
}

void CallQueue::give_up() {
  const std::lock_guard lock(list_mutex);
  is_owned_ = false;
  if (!has_reader) unmap_finished();
}

void CallQueue::reset_in_child(CallQueue* own) {
  std::construct_at(&list_mutex);
  has_reader = false;
  // Ours stays mapped, since a signal handler may have forked in the middle of a push.
  unmap_if([&](const CallQueue& queue) { return &queue != own; });
  if (own == nullptr) return;
  own->pop_to(own->head());
  own->gave_up_waiting = own->is_owned_ = false;
}

}  // namespace uzone::internal::trace
