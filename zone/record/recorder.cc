#include <uzone/zone/record/recorder.h>

#include <pthread.h>
#include <unistd.h>
#include <uzone/percpu/backoff.h>
#include <uzone/zone/cache/no_cancellation.h>
#include <uzone/zone/record/complaint.h>
#include <uzone/zone/record/writer.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace uzone::internal::trace {

constinit thread_local CallQueue* own_queue = nullptr;

namespace {

constexpr uint64_t kDefaultCap = uint64_t{1} << 30;
constexpr uint64_t kLongestWaitNs = 1'000'000'000;

struct Request {
  std::filesystem::path folder;  // at the start, since a daemon leaves it
  std::string file;
  uint64_t cap;
};

// Nothing here is ever destroyed: other threads may go on calling while the process exits.
//
// A fork waits for no lock of the recorder's. Its child trusts only `request`, which is set and
// cleared by one store, and makes the rest anew.
struct Recording {
  std::mutex mutex;  // held to start or stop
  std::atomic<const Request*> request = nullptr;
  Writer* writer = nullptr;
  std::atomic<bool> is_on = false;
  std::atomic<bool> is_inherited = false;  // a forked child that has yet to start its own file
  std::atomic<uint64_t> overdue = 0;       // the last of inbox.asked that a fork gave up on
  WriterInbox inbox;
  std::optional<pthread_key_t> at_thread_end;
};

constinit Recording all;
constinit ZoneTable zones;

// Returns false if the recording ends, or a second passes, before the condition holds.
template <class Condition>
bool wait_for_writer(Condition holds) {
  const uint64_t deadline = monotonic_ns() + kLongestWaitNs;
  for (Backoff backoff; !holds(); backoff.wait()) {
    if (!all.is_on.load() || monotonic_ns() >= deadline) return false;
  }
  return true;
}

// Has the calls so far written, since the parent of a daemon now ends with no exit handlers. A
// writer that is stuck delays only one fork.
void after_fork_in_parent() {
  if (!all.is_on.load() || all.inbox.answered.load() < all.overdue.load()) return;
  const uint64_t question = ++all.inbox.asked;
  all.inbox.wake();
  if (!wait_for_writer([&] { return all.inbox.answered.load() >= question; }))
    all.overdue.store(question);
}

void after_fork_in_child() {
  std::construct_at(&all.mutex);
  all.writer = nullptr;
  all.is_on.store(false);
  all.is_inherited.store(all.request.load() != nullptr);
  if (own_queue != nullptr) pthread_setspecific(*all.at_thread_end, nullptr);
  CallQueue::reset_in_child(std::exchange(own_queue, nullptr));
  zones.mark_all_late();
}

// As early as can be: no other thread can be forking yet, and the recording then outlasts the
// program's own exit handlers.
[[gnu::constructor(101)]] void watch_the_process() {
  register_fork_handlers();
  std::atexit([] { stop(); });
}

void end_thread(void* queue) {
  own_queue = nullptr;
  static_cast<CallQueue*>(queue)->give_up();
}

// Requires the mutex.
void start_writer(const Request& request, const std::string& file) {
  if (!all.at_thread_end) {
    pthread_key_t key = {};
    if (const int error = pthread_key_create(&key, end_thread))
      throw std::system_error(error, std::generic_category(), "cannot record");
    all.at_thread_end = key;
  }
  Clock::choose();
  all.writer = new Writer(request.folder, file, request.cap, zones, all.inbox);
  all.is_on.store(true);
}

// A device, such as /dev/null, is shared.
std::string file_of_child(const Request& request) {
  std::error_code ignored;
  const bool will_do = request.file.find("%p") != std::string::npos ||
                       is_character_file(request.folder / request.file, ignored);
  return will_do ? request.file : request.file + ".%p";
}

// Starts a forked child's own recording. This waits for its first call, since most children only
// exec.
void carry_on_in_child() {
  // Guard against re-entry: starting calls malloc, which the program may have built on a zone.
  thread_local bool is_starting = false;
  if (is_starting) return;
  const std::lock_guard lock(all.mutex);
  if (!all.is_inherited.load()) return;
  is_starting = true;
  const NoCancellation guard;
  try {
    const Request& request = *all.request.load();
    start_writer(request, file_of_child(request));
  } catch (const std::exception& error) {
    complain("after a fork", error.what());
  }
  is_starting = false;
  all.is_inherited.store(false);
}

// Waits up to a second for the writer to make room, and returns false if it does not. After one
// such timeout, calls are dropped without waiting until there is room again.
bool wait_for_room(CallQueue& queue) {
  uint64_t room = queue.look_for_room();
  if (room <= CallQueue::kCalls / 2) all.inbox.wake();
  if (room == 0 && !queue.gave_up_waiting)
    wait_for_writer([&] { return (room = queue.look_for_room()) != 0; });
  queue.gave_up_waiting = room == 0;
  return room != 0;
}

void queue_or_lose(uint16_t zone, uint16_t cpu, uint8_t kind, uint32_t items) {
  if (own_queue == nullptr) {
    own_queue = CallQueue::claim();
    if (own_queue == nullptr) return all.inbox.lose(Loss::no_buffer);
    pthread_setspecific(*all.at_thread_end, own_queue);
  }
  while (wait_for_room(*own_queue)) {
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

void register_fork_handlers() {
  static constinit std::atomic<bool> are_registered = false;
  if (!are_registered.exchange(true))
    pthread_atfork(nullptr, after_fork_in_parent, after_fork_in_child);
}

void start(std::string_view file, uint64_t cap) {
  if (file.empty()) throw std::invalid_argument("the recording's file has no name");
  if (cap != 0 && cap < TraceFile::kLeastCap)
    throw std::invalid_argument("the recording's size cap is below 4096 bytes");
  const NoCancellation guard;
  const std::lock_guard lock(all.mutex);
  if (all.writer != nullptr) throw std::invalid_argument("a recording is under way already");
  follow_standard_error();
  auto request = std::make_unique<const Request>(
      Request{.folder = file.starts_with('/') ? "/" : std::filesystem::current_path(),
              .file = std::string(file),
              .cap = cap != 0 ? cap : kDefaultCap});
  start_writer(*request, request->file);
  all.is_inherited.store(false);
  delete all.request.exchange(request.release());
}

bool start_from_environment() noexcept {
  static std::once_flag once;
  bool has_started = false;
  std::call_once(once, [&] {
    const char* const file = secure_getenv("UZONE_RECORD");
    if (file == nullptr || *file == '\0') return;
    const NoCancellation guard;
    follow_standard_error();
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
  const std::lock_guard lock(all.mutex);
  all.is_inherited.store(false);
  delete all.request.exchange(nullptr);
  const std::unique_ptr<Writer> writer(std::exchange(all.writer, nullptr));
  const uint64_t lost = writer != nullptr ? writer->finish() : 0;
  all.is_on.store(false);
  return lost;
}

uint16_t join(Zone zone, std::string_view name) noexcept {
  try {
    zone.name = name;
    return zones.join(zone);
  } catch (const std::bad_alloc&) {
    return ZoneTable::kNoNumber;
  }
}

void leave(uint16_t zone) noexcept { zones.leave(zone); }

void record_slow(uint16_t zone, uint16_t cpu, uint8_t kind, size_t items) {
  const int before = errno;
  if (all.is_inherited.load()) carry_on_in_child();
  while (items != 0 && all.is_on.load()) {
    const size_t part = std::min(items, kMostCount);
    queue_or_lose(zone, cpu, kind, part);
    items -= part;
  }
  errno = before;
}

void record_in_handler(uint16_t zone, uint16_t cpu, uint8_t op) {
  CallQueue* const queue = own_queue;
  if (queue == nullptr || queue->is_pushing.load(std::memory_order_relaxed))
    return all.inbox.lose(Loss::no_buffer);
  if (queue->look_for_room() <= CallQueue::kCalls / 2) all.inbox.wake();
  if (!try_to_queue(*queue, zone, cpu, op, 1, Timing::after_loads)) all.inbox.lose(Loss::slow_file);
}

}  // namespace uzone::internal::trace
