#include <uzone/zone/record/recorder.h>

#include <pthread.h>
#include <unistd.h>
#include <uzone/percpu/backoff.h>
#include <uzone/zone/cache/no_cancellation.h>
#include <uzone/zone/record/writer.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace uzone::internal::trace {

constinit thread_local CallQueue* own_queue = nullptr;

namespace {

constexpr uint64_t kDefaultCap = uint64_t{1} << 30;
constexpr uint64_t kLongestWaitNs = 1'000'000'000;

struct Recording {
  std::mutex mutex;  // taken before the table's
  std::unique_ptr<Writer> writer;
  std::string file;  // in full, since a daemon changes its folder
  uint64_t cap = 0;
  std::atomic<bool> is_on = false;
  std::atomic<bool> is_inherited = false;  // a forked child that has yet to start its own file
  ZoneTable zones;
  WriterInbox inbox;
  pthread_key_t at_thread_end = {};
};

Recording& recording();

void after_fork_in_child() {
  Recording& all = recording();
  if (Writer* const writer = all.writer.release()) {
    writer->abandon();
    all.is_inherited.store(true);
  }
  all.is_on.store(false);
  for (CallQueue* queue = CallQueue::first(); queue != nullptr; queue = queue->next())
    queue->reset();
  own_queue = nullptr;
  pthread_setspecific(all.at_thread_end, nullptr);
  all.zones.mark_all_late();
  all.zones.unlock();
  all.mutex.unlock();
}

// Never destroyed: other threads may go on calling while the process exits.
Recording& recording() {
  static Recording* const all = [] {
    auto* const made = new Recording;
    pthread_key_create(&made->at_thread_end, [](void* queue) {
      own_queue = nullptr;
      static_cast<CallQueue*>(queue)->give_up();
    });
    pthread_atfork(
        [] {
          recording().mutex.lock();
          recording().zones.lock();
        },
        [] {
          recording().zones.unlock();
          recording().mutex.unlock();
        },
        after_fork_in_child);
    return made;
  }();
  return *all;
}

// Requires the mutex.
void start_writer(Recording& all, const std::string& file) {
  const NoCancellation guard;
  [[maybe_unused]] static const bool has_clock = (Clock::choose(), true);
  all.writer = std::make_unique<Writer>(file, all.cap, all.zones, all.inbox);
  all.is_on.store(true);
}

// Starts a forked child's own recording. This waits for its first call, since most children only
// exec.
void carry_on_in_child(Recording& all) {
  // Guard against re-entry: starting calls malloc, which the program may have built on a zone.
  thread_local bool is_starting = false;
  if (is_starting) return;
  const std::lock_guard lock(all.mutex);
  if (!all.is_inherited.load()) return;
  is_starting = true;
  try {
    start_writer(all, all.file.find("%p") == std::string::npos ? all.file + ".%p" : all.file);
  } catch (const std::exception& error) {
    const NoCancellation guard;
    complain("after a fork", error.what());
  }
  is_starting = false;
  all.is_inherited.store(false);
}

// Waits up to a second for the writer to make room, and returns false if it does not. After one
// such timeout, calls are dropped without waiting until there is room again.
bool wait_for_room(Recording& all, CallQueue& queue) {
  uint64_t room = queue.look_for_room();
  if (room <= CallQueue::kCalls / 2) all.inbox.wake();
  if (room == 0 && !queue.gave_up_waiting) {
    const uint64_t deadline = monotonic_ns() + kLongestWaitNs;
    for (Backoff backoff; room == 0 && all.is_on.load() && monotonic_ns() < deadline;) {
      backoff.wait();
      room = queue.look_for_room();
    }
  }
  queue.gave_up_waiting = room == 0;
  return room != 0;
}

void queue_or_lose(Recording& all, uint16_t zone, uint16_t cpu, uint8_t kind, uint32_t items) {
  if (own_queue == nullptr) {
    own_queue = CallQueue::claim();
    if (own_queue == nullptr) return all.inbox.lose(Loss::no_buffer);
    pthread_setspecific(all.at_thread_end, own_queue);
  }
  while (wait_for_room(all, *own_queue)) {
    if (try_to_queue(*own_queue, zone, cpu, kind, items, Timing::after_loads)) return;
  }
  all.inbox.lose(Loss::slow_file);
}

uint64_t cap_from(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const std::string_view unit(end, text.end());
  const int shift = unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : 0;
  if (error != std::errc() || (shift == 0 && !unit.empty()) || number > UINT64_MAX >> shift) {
    throw std::invalid_argument("UZONE_RECORD_MAX is '" + std::string(text) +
                                "'; expected a number of bytes, perhaps with K, M or G");
  }
  return number << shift;
}

}  // namespace

void register_fork_handlers() { recording(); }

void start(std::string_view file, uint64_t cap) {
  if (file.empty()) throw std::invalid_argument("the recording's file has no name");
  if (cap != 0 && cap < TraceFile::kLeastCap)
    throw std::invalid_argument("the recording's size cap is below 4096 bytes");
  Recording& all = recording();
  const std::lock_guard lock(all.mutex);
  if (all.writer != nullptr) throw std::invalid_argument("a recording is under way already");
  all.file = std::filesystem::absolute(file);
  all.cap = cap != 0 ? cap : kDefaultCap;
  start_writer(all, std::string(file));
  all.is_inherited.store(false);
  [[maybe_unused]] static const int at_exit = std::atexit([] { stop(); });
}

bool start_from_environment() noexcept {
  static std::once_flag once;
  bool has_started = false;
  std::call_once(once, [&] {
    const char* const file = secure_getenv("UZONE_RECORD");
    if (file == nullptr || *file == '\0') return;
    const NoCancellation guard;
    try {
      const char* const cap = secure_getenv("UZONE_RECORD_MAX");
      start(file, cap != nullptr && *cap != '\0' ? cap_from(cap) : 0);
      has_started = true;
    } catch (const std::exception& error) {
      complain("UZONE_RECORD is ignored", error.what());
    }
  });
  return has_started;
}

uint64_t stop() noexcept {
  const NoCancellation guard;
  Recording& all = recording();
  const std::lock_guard lock(all.mutex);
  all.is_inherited.store(false);
  if (all.writer == nullptr) return 0;
  const uint64_t lost = std::exchange(all.writer, nullptr)->finish();
  all.is_on.store(false);
  return lost;
}

uint16_t join(Zone zone, std::string_view name) noexcept {
  try {
    zone.name = name;
    return recording().zones.join(zone);
  } catch (const std::bad_alloc&) {
    return ZoneTable::kNoNumber;
  }
}

void leave(uint16_t zone) noexcept { recording().zones.leave(zone); }

void record_slow(uint16_t zone, uint16_t cpu, uint8_t kind, size_t items) {
  const int before = errno;
  Recording& all = recording();
  if (all.is_inherited.load()) carry_on_in_child(all);
  while (items != 0 && all.is_on.load()) {
    const size_t part = std::min(items, kMostCount);
    queue_or_lose(all, zone, cpu, kind, part);
    items -= part;
  }
  errno = before;
}

void record_in_handler(uint16_t zone, uint16_t cpu, uint8_t op) {
  CallQueue* const queue = own_queue;
  if (queue == nullptr || queue->is_pushing.load(std::memory_order_relaxed))
    return recording().inbox.lose(Loss::no_buffer);
  if (queue->look_for_room() <= CallQueue::kCalls / 2) recording().inbox.wake();
  if (!try_to_queue(*queue, zone, cpu, op, 1, Timing::after_loads))
    recording().inbox.lose(Loss::slow_file);
}

}  // namespace uzone::internal::trace
