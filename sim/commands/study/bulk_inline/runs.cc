// One timing sample, through the inlined zone or the shared library.
#include "sim/commands/study/bulk_inline/bulk_inline.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::bulk_inline {
namespace {

using namespace forwarding;

struct InlinedZone : uzone::Zone {
  InlinedZone(const Bench& bench, size_t item_bytes)
      : Zone({.size = item_bytes,
              .align = kAlign,
              .context = &bench.arena,
              .map_pages = Arena::take}) {}
};

class SharedZone {
 public:
  SharedZone(const Bench& bench, size_t item_bytes) : library_(bench.library) {
    uzone_options options{};
    options.size = item_bytes;
    options.align = kAlign;
    options.context = &bench.arena;
    options.map_pages = Arena::take;
    zone_ = library_.create(&options, sizeof options);
    if (zone_ == nullptr) {
      throw CannotMeasure(std::string("a zone cannot be made: ") + library_.last_error());
    }
  }
  SharedZone(const SharedZone&) = delete;
  ~SharedZone() { library_.destroy(zone_); }

  void* alloc() { return library_.alloc(zone_); }
  void free(void* item) { library_.free(zone_, item); }
  bool alloc_bulk(std::span<void*> items) {
    return library_.alloc_bulk(zone_, items.data(), items.size());
  }
  void free_bulk(std::span<void*> items) { library_.free_bulk(zone_, items.data(), items.size()); }

 private:
  const SharedLibrary library_;  // a copy, so that a call needs one load, as through the GOT
  uzone_zone* zone_;
};

template <class Port, Calls kCalls>
double sample_alone(size_t bulk, const Bench& bench) {
  Port mbufs(bench, kMbufBytes);
  const LaneWork work = [&mbufs, bulk](size_t, uint64_t laps) {
    Port& port = mbufs;
    alignas(kAlign) std::array<void*, kMostBurst> room;
    const auto items = std::span(room).first(bulk);
    for (uint64_t lap = 0; lap < laps; ++lap) {
      if (!alloc_mbufs<kCalls>(port, items)) return false;
      free_burst<kCalls>(port, items);
    }
    return true;
  };
  return sample_lanes({&bench.core, 1}, work) / bulk;
}

template <class Port, Calls kCalls>
double sample_forwarding(size_t bulk, const Bench& bench) {
  Ports<Port> ports{{bench, kMbufBytes}, {bench, kClusterBytes}, {bench, kItemBytes}};
  const LaneWork work =
      forwarding_work<kCalls>(std::span(&ports, 1), bench.sessions, bench.frames, bulk);
  return sample_lanes({&bench.core, 1}, work) / bench.frames.size();
}

template <class Port, Calls kCalls>
double sample_calls(const BulkTrial& run, const Bench& bench) {
  return run.forwards ? sample_forwarding<Port, kCalls>(run.bulk, bench)
                      : sample_alone<Port, kCalls>(run.bulk, bench);
}

template <class Port>
double sample_port(const BulkTrial& run, const Bench& bench) {
  return run.calls == Calls::bulk ? sample_calls<Port, Calls::bulk>(run, bench)
                                  : sample_calls<Port, Calls::single>(run, bench);
}

}  // namespace

double sample(const BulkTrial& run, const Bench& bench, size_t round) {
  bench.arena.rewind(round);
  return run.inlined ? sample_port<InlinedZone>(run, bench) : sample_port<SharedZone>(run, bench);
}

}  // namespace zonesim::bulk_inline
