// Joins like calls into runs, and moves old runs to disk.
#include "sim/engine/limits/tape.h"

#include <algorithm>

#include "sim/base/error.h"

namespace zonesim {
namespace {

using Op = CallRun::Op;

bool is_one_call(Op op) {
  return op == Op::alloc_bulk || op == Op::free_bulk || op == Op::alloc_uncached ||
         op == Op::free_uncached;
}

// An item is never null.
void* item_named(uint32_t name) { return reinterpret_cast<void*>(uintptr_t{name} + 1); }
uint32_t name_of(void* item) { return reinterpret_cast<uintptr_t>(item) - 1; }

}  // namespace

void Tape::add(Op op, uint32_t cpu, uint32_t count) { add(op, cpu, count, {}); }

void Tape::add_named_allocs(Op op, uint32_t cpu, uint32_t domain, std::span<void*> out) {
  for (void*& item : out) {
    newest_name_ = domain_of_item_.add(domain);
    item = item_named(newest_name_);
  }
  domain_peaks_.allocated(domain, out.size());
  add(op, cpu, out.size());
}

void Tape::add_named_frees(Op op, uint32_t cpu, std::span<void* const> items) {
  for (void* const item : items) domain_peaks_.freed(domain_of_item_.remove(name_of(item)));
  add(op, cpu, items.size(), items);
}

std::vector<uint32_t> Tape::cpu_numbers() const {
  std::vector<uint32_t> numbers(cpus_.size());
  for (const auto& [number, index] : cpus_) numbers[index] = number;
  return numbers;
}

void Tape::add(Op op, uint32_t cpu, uint32_t count, std::span<void* const> named) {
  objects_ += op == Op::adopt ? 0 : count;
  const bool is_free = op == Op::frees || op == Op::free_bulk || op == Op::free_uncached;
  live_ = is_free ? live_ - count : live_ + count;
  if (!is_free && op != Op::adopt) peak_live_ = std::max(peak_live_, live_);
  if (is_one_call(op)) largest_bulk_ = std::max(largest_bulk_, count);

  CallRun run{count, cpus_.try_emplace(cpu, cpus_.size()).first->second, op};
  if (op == Op::frees && count == 1 && !runs_.empty() &&
      (named.empty() || name_of(named[0]) == newest_name_)) {
    const CallRun& last = runs_.back();
    if (last.op == Op::allocs && last.count == 1 && last.cpu == run.cpu) {
      runs_.pop_back();
      run.op = Op::pairs;
      named = {};
    }
  }
  append(run, named);
}

void Tape::append(CallRun run, std::span<void* const> named) {
  if (!runs_.empty() && !is_one_call(run.op)) {
    const CallRun& last = runs_.back();
    if (last.op == run.op && last.cpu == run.cpu && last.count <= UINT32_MAX - run.count) {
      run.count += last.count;
      runs_.pop_back();
    }
  }
  for (void* const item : named) push({name_of(item), run.cpu, Op::item});
  push(run);
}

void Tape::push(CallRun run) {
  if (runs_.size() == most_in_memory_) spill();
  runs_.push_back(run);
}

void Tape::spill() {
  if (!file_) file_ = File::temporary("the allocator's calls");
  file_->append(std::as_bytes(std::span(runs_)));
  spilled_ += runs_.size();
  runs_.clear();
}

bool Tape::play(const std::function<bool(std::span<const CallRun>)>& player) const {
  constexpr uint64_t kRunsPerRead = 8192;
  std::vector<CallRun> chunk;
  for (uint64_t done = 0; done < spilled_; done += chunk.size()) {
    chunk.resize(std::min(kRunsPerRead, spilled_ - done));
    const std::span bytes(reinterpret_cast<uint8_t*>(chunk.data()), chunk.size() * sizeof(CallRun));
    if (file_->read(done * sizeof(CallRun), bytes) != bytes.size())
      throw InputError(file_->name() + ": the temporary file was cut short");
    if (!player(chunk)) return false;
  }
  return player(runs_);
}

}  // namespace zonesim
