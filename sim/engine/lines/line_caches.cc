#include "sim/engine/lines/line_caches.h"

#include <new>

namespace zonesim {

LineCaches::LineCaches(uint64_t l2_lines, uint64_t llc_lines)
    : l2_lines_(l2_lines), caches_(kLastLevel) {
  add_cache(llc_lines);
}

LineCaches::Cpu LineCaches::add_cpu() { return add_cache(l2_lines_); }

uint32_t LineCaches::add_cache(uint64_t lines) {
  const uint32_t ends = 2 * add_lines(1);
  entries_[ends].older = entries_[ends].newer = ends;
  caches_.push_back({ends, lines});
  return caches_.size() - 1;
}

LineCaches::Line LineCaches::add_lines(size_t count) {
  const size_t first = entries_.size();
  if (first + 2 * count > UINT32_MAX) throw std::bad_alloc();
  entries_.resize(first + 2 * count);
  for (size_t i = first; i < entries_.size(); i += 2) entries_[i].cache = kNeverUsed;
  return first / 2;
}

inline LineFound LineCaches::find(Cpu cpu, uint32_t writer) const {
  const uint32_t written = entries_[writer].cache;
  const uint32_t read = entries_[writer + 1].cache;
  if (written == cpu || read == cpu) return LineFound::l2;
  if (written > kLastLevel) return LineFound::remote;
  if (written == kLastLevel || read != kNowhere) return LineFound::llc;
  return written == kNeverUsed ? LineFound::first_use : LineFound::cold;
}

inline void LineCaches::leave(uint32_t entry) {
  const uint32_t cache = entries_[entry].cache;
  entries_[entry].cache = kNowhere;
  if (cache < kLastLevel) return;
  unlink(entry);
  ++caches_[cache].room;
}

void LineCaches::enter_last_level(uint32_t entry) {
  List& list = caches_[kLastLevel];
  if (list.room == 0) leave(entries_[list.ends].newer);
  --list.room;
  link(entry, kLastLevel);
}

inline void LineCaches::enter_l2(uint32_t entry, Cpu cpu) {
  List& list = caches_[cpu];
  if (list.room == 0) {
    const uint32_t oldest = entries_[list.ends].newer;
    leave(oldest);
    if (entries_[oldest ^ 1].cache == kNowhere) enter_last_level(oldest & ~1U);
  }
  --list.room;
  link(entry, cpu);
}

LineFound LineCaches::write_slow(Cpu cpu, uint32_t writer) {
  const LineFound found = find(cpu, writer);
  leave(writer);
  leave(writer + 1);
  enter_l2(writer, cpu);
  return found;
}

LineFound LineCaches::read_slow(Cpu cpu, uint32_t writer) {
  const LineFound found = find(cpu, writer);
  if (entries_[writer].cache <= kLastLevel) leave(writer);
  leave(writer + 1);
  enter_l2(writer + 1, cpu);
  return found;
}

}  // namespace zonesim
