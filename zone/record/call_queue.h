// The calls of one thread, on their way to the thread that writes the file.
#pragma once

#include <uzone/zone/record/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace uzone::internal::trace {

struct QueuedCall {
  uint64_t tick;
  uint32_t count : 24;
  uint32_t kind : 8;
  uint16_t cpu;
  uint16_t zone;  // as ZoneTable numbers it
};
static_assert(sizeof(QueuedCall) == 16 && kMostCount < 1 << 24);

// A ring with one producer, its owner, and one consumer, the writer thread. Once its owner has
// ended it lasts only until its calls are read, and a new thread may take it over meanwhile.
class CallQueue {
 public:
  static constexpr uint64_t kCalls = 1 << 15;

  // The right to read every queue. There is at most one.
  class Reader {
   public:
    Reader();
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    // The queues are on a list. They stay valid until tidy().
    CallQueue* first() const;
    // Frees the empty queues of threads that have ended.
    void tidy() const;
  };

  CallQueue* next() const { return next_.load(); }
  // Takes over a queue whose thread has ended, or makes a new one. Null when out of memory.
  static CallQueue* claim();
  // The queue may be gone when this returns.
  void give_up();
  // For the child of a fork, which has neither a Reader nor another thread. `own` may be null, and
  // is given up.
  static void reset_in_child(CallQueue* own);

  // For the owner.

  // Returns false whenever the room last seen is used up, even if the queue is not full. Then call
  // look_for_room(), and try again.
  [[gnu::always_inline]] bool push(const QueuedCall& call) {
    const uint64_t head = head_.load(std::memory_order_relaxed);
    if (head >= next_look_) [[unlikely]] {
      return false;
    }
    calls_[head % kCalls] = call;
    head_.store(head + 1, std::memory_order_release);
    return true;
  }
  uint64_t look_for_room() {
    const uint64_t head = head_.load(std::memory_order_relaxed);
    const uint64_t room = kCalls - (head - tail());
    next_look_ = head + std::min(room, kCalls / 4);
    return room;
  }

  // For the reader. Calls are numbered from 0, and those in [tail, head) are there.

  uint64_t head() const { return head_.load(std::memory_order_acquire); }
  uint64_t tail() const { return tail_.load(std::memory_order_acquire); }
  const QueuedCall& at(uint64_t number) const { return calls_[number % kCalls]; }
  void pop_to(uint64_t number) { tail_.store(number, std::memory_order_release); }

  // These belong to the owner and its signal handlers.
  std::atomic<bool> is_pushing = false;
  bool gave_up_waiting = false;

 private:
  template <class Test>
  static void unmap_if(Test is_unwanted);
  static void unmap_finished();

  std::atomic<uint64_t> head_ = 0;
  uint64_t next_look_ = 0;
  alignas(128) std::atomic<uint64_t> tail_ = 0;
  bool is_owned_ = true;
  std::atomic<CallQueue*> next_ = nullptr;
  alignas(128) std::array<QueuedCall, kCalls> calls_;
};

}  // namespace uzone::internal::trace
