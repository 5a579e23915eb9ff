// Joins like calls into runs, and moves old runs to disk.
#include "sim/engine/limits/tape.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/engine/stream/stream.h"

namespace zonesim {

using Form = CallRun::Form;

std::vector<uint32_t> Tape::cpu_numbers() const {
  std::vector<uint32_t> numbers(cpus_.size());
  for (const auto& [number, index] : cpus_) numbers[index] = number;
  return numbers;
}

void Tape::add(CallOp op, uint32_t cpu, uint32_t count, std::span<const Handle> handles) {
  objects_ += op == CallOp::adopt ? 0 : count;
  live_ = is_free(op) ? live_ - count : live_ + count;
  if (is_alloc(op)) peak_live_ = std::max(peak_live_, live_);

  CallRun run{count, cpus_.try_emplace(cpu, cpus_.size()).first->second, op};
  if (op == CallOp::free && ends_with_its_alloc(run, handles)) {
    runs_.resize(runs_.size() - 1 - handles.size());
    run.form = Form::pairs;
    handles = {};
  }
  if (!runs_.empty() && (is_single(op) || op == CallOp::adopt)) {
    const CallRun& last = runs_.back();
    if (last.op == op && last.form == run.form && last.cpu == run.cpu &&
        last.count <= UINT32_MAX - run.count) {
      run.count += last.count;
      runs_.pop_back();
    }
  }
  for (const Handle handle : handles) push({handle, run.cpu, op, Form::handle});
  push(run);
}

bool Tape::ends_with_its_alloc(CallRun free, std::span<const Handle> handles) const {
  if (runs_.size() <= handles.size()) return false;
  const CallRun& last = runs_.back();
  return last.op == CallOp::alloc && last.form == Form::calls && last.count == 1 &&
         last.cpu == free.cpu && (handles.empty() || runs_[runs_.size() - 2].count == handles[0]);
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

ZoneTapes record_calls(const Input& input, Scenario scenario) {
  scenario.router.warm_up_ns = 0;
  scenario.keeps_timeline = false;
  ZoneTapes recorded;
  std::vector<Placement> placements;  // by zone
  DomainList home_of_handle;
  const auto add = [&](const Call& call, std::span<const Handle> handles) {
    Tape& tape = recorded.tapes[call.zone];
    const Placement& placement = placements[call.zone];
    if (placement.depots() == 1) return tape.add(call.op, call.cpu, call.count);
    tape.add(call.op, call.cpu, call.count, handles);
    for (const Handle handle : handles) {
      if (is_free(call.op)) {
        tape.domain_peaks().freed(home_of_handle[handle]);
      } else {
        tape.domain_peaks().allocated(home_of_handle[handle] = placement.domain_of(call.cpu), 1);
      }
    }
  };
  const auto receive = [&](const CallBatch& batch) {
    for (const StreamZone& zone : batch.new_zones) placements.push_back(zone.facts.placement);
    recorded.tapes.resize(placements.size());
    home_of_handle.resize(batch.handle_limit);
    for (const Call& call : batch.calls) {
      if (!is_mark(call.op)) add(call, batch.handles_of(call));
    }
    return Receipt::served;
  };
  const StreamEnd end =
      emit_calls(*input.open(scenario.reading), scenario, Delivery::full_batches, receive);
  if (!end.router) return recorded;
  recorded.sessions = end.router->sessions_created;
  recorded.longest_chain = chain_length(scenario.router, end.longest_frame);
  return recorded;
}

}  // namespace zonesim
