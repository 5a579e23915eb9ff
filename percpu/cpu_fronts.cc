#include <uzone/percpu/cpu_fronts.h>

#include <uzone/percpu/backoff.h>
#include <uzone/percpu/cpus.h>

#include <algorithm>
#include <cstddef>

namespace uzone::internal {
namespace {

#if UZONE_HAS_RSEQ
static_assert(sizeof(CpuFront) == 1 << 7 && offsetof(CpuFront, hits.top) == 0 &&
                  offsetof(CpuFront, hits.slot) == 8 && offsetof(CpuFront, hits.bottom) == 16 &&
                  offsetof(CpuFront, hits.limit) == 24 && offsetof(rseq, cpu_id) == 4 &&
                  offsetof(rseq, rseq_cs) == 8 && RSEQ_SIG == UZONE_RSEQ_SIGNATURE,
              "the sequences spell these out");
#endif

constexpr int kMarkedBelowZero = 2;

// Without rseq there is no fence. This gate value, which is not "open", sends the end of every
// burst out of line, to was_recalled().
constexpr uint64_t kGateWithoutRseq = 3;

// A new front has a closed slot and no bucket, so every hit misses until someone opens it.
std::unique_ptr<CpuFront[]> make_fronts() {
  auto fronts = std::make_unique<CpuFront[]>(kMarkedBelowZero + cpu_number_limit());
  for (int i = 0; i < kMarkedBelowZero; ++i) fronts[i].hits.top = UZONE_TOP_LENT;
  return fronts;
}

CpuFronts::Lease leased(CpuFront& cpu, uint64_t top) {
  cpu.front.read_from(cpu.hits, top);
  return CpuFronts::Lease(&cpu);
}

// Checks a front out with a compare-and-swap. That is safe only if no sequence can run on it.
CpuFronts::Lease try_to_mark(CpuFront& cpu, uint64_t& top) {
  const std::atomic_ref shared(cpu.hits.top);
  top = shared.load();
  if ((top & UZONE_TOP_MARKS) != 0) return nullptr;
  if (!shared.compare_exchange_strong(top, top | UZONE_TOP_CHECKED_OUT)) return nullptr;
  return leased(cpu, top);
}

}  // namespace

CpuFronts::CpuFronts()
    : storage_(make_fronts()),
      all_(storage_.get() + kMarkedBelowZero, cpu_number_limit()),
      uses_rseq_(rseq_usable()) {
  shut_door();  // allocates on first use: better to throw here than in stop()
  connect(own_door_);
  for (CpuFront& cpu : all_) lower_gate(cpu);
}

void* CpuFronts::shut_door() {
  // Never freed: zones with static storage may outlive any destructor of ours.
  static CpuFront* const fronts = [] {
    CpuFront* first = make_fronts().release() + kMarkedBelowZero;
    for (CpuFront& cpu : std::span(first, cpu_number_limit())) cpu.hits.top = UZONE_TOP_LENT;
    return first;
  }();
  return fronts;
}

void CpuFronts::connect(void*& door) {
  const std::lock_guard lock(doors_mutex_);
  *std::ranges::find(doors_, nullptr) = &door;
  point(door);
}

void CpuFronts::disconnect(void*& door) {
  const std::lock_guard lock(doors_mutex_);
  std::ranges::replace(doors_, &door, nullptr);
  std::atomic_ref(door).store(shut_door());
}

CpuFronts::Lease CpuFronts::check_out() {
  uint64_t top = 0;
  if (uses_rseq_) {
    uzone_internal_hits* hits = nullptr;
    if (!uzone_internal_rseq_mark(&own_door_, UZONE_TOP_CHECKED_OUT, &hits, &top)) return nullptr;
    // The sequence has acquired `top` already, but ThreadSanitizer cannot see that.
    (void)std::atomic_ref(hits->top).load(std::memory_order_acquire);
    note_use(owner_of(*hits));
    return leased(owner_of(*hits), top);
  }
  if (stopped_.load(std::memory_order_relaxed)) return nullptr;
  Lease lease = try_to_mark(all_[current_cpu()], top);
  // Either seize() sees our mark or we see the flag: both sides write, then read.
  if (stopped_.load()) return nullptr;
  if (lease) note_use(*lease);
  return lease;
}

void CpuFronts::note_use(const CpuFront& cpu) {
  size_t used = used_.load(std::memory_order_relaxed);
  while (used <= number_of(cpu) && !used_.compare_exchange_weak(used, number_of(cpu) + 1)) {
  }
}

bool CpuFronts::lend(uzone_internal_loan& loan) {
  CpuFront* const cpu = check_out().release();
  if (cpu == nullptr) return false;
  const auto top = reinterpret_cast<uintptr_t>(cpu->front.stack.top);
  uzone_internal_hold(&loan, &cpu->hits, top);
  std::atomic_ref(cpu->hits.top).store(top | UZONE_TOP_LENT, std::memory_order_release);
  return true;
}

// Without rseq, this and the exchange in stop() take the place of the fence.
bool CpuFronts::was_recalled(uzone_internal_hits& home) {
  return std::atomic_ref(home.gate).fetch_add(0) == UZONE_GATE_RECALLED;
}

void CpuFronts::stop() {
  set_stopped(true);
  for (CpuFront& cpu : all_) std::atomic_ref(cpu.hits.gate).exchange(UZONE_GATE_RECALLED);
  if (!uses_rseq_ || rseq_fence()) {
    for (CpuFront& cpu : all_) cpu.fenced = true;
  } else {
    CpuTour tour;
    for (CpuFront& cpu : all_) cpu.fenced = tour.visit(number_of(cpu));
  }
}

void CpuFronts::stop_idle() {
  set_stopped(true);
  for (CpuFront& cpu : all_) cpu.fenced = true;
}

CpuFronts::Lease CpuFronts::seize(CpuFront& cpu) {
  if (!cpu.fenced) return nullptr;
  for (Backoff backoff;; backoff.wait()) {
    uint64_t top = 0;
    if (Lease lease = try_to_mark(cpu, top)) return lease;
    if ((top & UZONE_TOP_MARKS) == UZONE_TOP_LENT) return nullptr;
  }
}

void CpuFronts::restart() {
  for (CpuFront& cpu : all_) {
    cpu.fenced = false;
    lower_gate(cpu);
  }
  set_stopped(false);
}

void CpuFronts::set_stopped(bool stopped) {
  const std::lock_guard lock(doors_mutex_);
  stopped_.store(stopped);
  for (void** door : doors_) {
    if (door != nullptr) point(*door);
  }
}

void CpuFronts::point(void*& door) {
  std::atomic_ref(door).store(uses_rseq_ && !stopped_.load() ? all_.data() : shut_door());
}

void CpuFronts::lower_gate(CpuFront& cpu) const {
  std::atomic_ref(cpu.hits.gate)
      .store(uses_rseq_ ? UZONE_GATE_OPEN : kGateWithoutRseq, std::memory_order_relaxed);
}

size_t CpuFronts::sample_size(size_t most_each) const {
  size_t total = 0;
  for (const CpuFront& cpu : all_.first(used_.load(std::memory_order_relaxed)))
    total += internal::sample_size(cpu.hits, most_each);
  return total;
}

}  // namespace uzone::internal
