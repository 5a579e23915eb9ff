#include <uzone/zone/record/writer.h>

#include <uzone/percpu/futex.h>
#include <uzone/zone/record/writer_thread.h>

#include <algorithm>
#include <new>

namespace uzone::internal::trace {
namespace {

// An exec or a kill gives no warning, so it loses the calls made since the last round.
constexpr std::chrono::milliseconds kLongestPause(10);
constexpr uint32_t kNotYet = UINT32_MAX;
constexpr uint64_t kNever = UINT64_MAX;

// Of two calls with one tick, the free comes first.
uint64_t order_of(const QueuedCall& call) {
  return call.tick * 2 + ((call.kind & kOpMask) == kFree ? 0 : 1);
}

}  // namespace

void WriterInbox::wake() {
  if (is_woken.exchange(1) == 0) futex_wake_one(is_woken);
}

Writer::Writer(const std::filesystem::path& folder, const std::string& file, uint64_t cap,
               const ZoneTable& zones, WriterInbox& inbox)
    : zones_(zones),
      inbox_(inbox),
      destination_(folder, file),
      file_(destination_, cap),
      numbers_in_file_(size_t{ZoneTable::kNoNumber} + 1, kNotYet) {
  for (std::atomic<uint64_t>& lost : inbox_.lost) lost.store(0);
  thread_ = start_recorder_thread("uzone-record", [this] { work(); });
}

uint64_t Writer::finish() {
  destination_.hurry();
  is_finishing_.store(true);
  inbox_.wake();
  // If the writer is the process's last thread, it runs the exit handlers and so calls this itself.
  // It cannot join itself.
  thread_.get_id() == std::this_thread::get_id() ? thread_.detach() : thread_.join();
  return lost_;
}

void Writer::work() {
  for (bool is_last = false; !is_last;) {
    const bool is_idle = inbox_.is_woken.exchange(0) == 0;
    is_last = is_finishing_.load() || (is_idle && have_program_threads_ended());
    const uint64_t asked = inbox_.asked.load();
    try {
      write_round();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the next round tries again
    }
    inbox_.answered.store(asked);
    if (!is_last) futex_wait(inbox_.is_woken, 0, kLongestPause);
  }
  lost_ = file_.finish();
  destination_.close();
}

void Writer::write_round() {
  const uint64_t now = scale_.update();
  runs_.clear();
  for (CallQueue* queue = queues_.first(); queue != nullptr; queue = queue->next()) {
    const Run run = {.queue = queue, .next = queue->tail(), .end = queue->head(), .order = 0};
    if (run.next != run.end) runs_.emplace_back(run).order = order_of(queue->at(run.next));
  }
  merge(now);
  queues_.tidy();
  for (size_t why = 0; why < inbox_.lost.size(); ++why)
    file_.lose(static_cast<Loss>(why), inbox_.lost[why].exchange(0));
  file_.flush();
}

void Writer::merge(uint64_t now) {
  const auto is_later = [](const Run& a, const Run& b) { return a.order > b.order; };
  const uint64_t last = now * 2 - 1;
  std::ranges::make_heap(runs_, is_later);
  while (!runs_.empty() && runs_.front().order <= last) {
    std::ranges::pop_heap(runs_, is_later);
    Run& run = runs_.back();
    run.order = write_until(run, runs_.size() == 1 ? last : std::min(last, runs_.front().order));
    std::ranges::push_heap(runs_, is_later);
  }
}

uint64_t Writer::write_until(Run& run, uint64_t order) {
  uint64_t next = run.next;
  for (; next != run.end && order_of(run.queue->at(next)) <= order; ++next) {
    const QueuedCall call = run.queue->at(next);
    if (call.tick < scale_.first_tick()) continue;  // a late call of an earlier recording
    uint32_t zone = numbers_in_file_[call.zone];
    if (zone == kNotYet) [[unlikely]] {
      run.queue->pop_to(next);  // in case this throws
      zone = numbers_in_file_[call.zone] = introduce(call.zone);
    }
    if (zone == kMostZones) [[unlikely]] {
      file_.lose(Loss::many_zones, 1);
      continue;
    }
    file_.add({.time_ns = scale_.ns_at(call.tick),
               .count = call.count,
               .cpu = call.cpu,
               .zone = static_cast<uint16_t>(zone),
               .kind = static_cast<uint8_t>(call.kind)});
  }
  run.queue->pop_to(run.next = next);
  return next == run.end ? kNever : order_of(run.queue->at(next));
}

uint32_t Writer::introduce(uint16_t zone) {
  if (zone == ZoneTable::kNoNumber || zones_in_file_ == kMostZones) return kMostZones;
  file_.add(zones_.at(zone));
  return zones_in_file_++;
}

}  // namespace uzone::internal::trace
