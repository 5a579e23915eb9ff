// What the bulk-inline study measures, and how it is judged.
#pragma once

#include <uzone/uzone.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "sim/commands/study/forwarding/timing.h"
#include "sim/commands/study/shared/study.h"
#include "sim/engine/timed/arena.h"

namespace zonesim::bulk_inline {

inline constexpr std::array<size_t, 4> kBulks = {8, 16, 32, 64};

// libuzone.so.1, loaded when the study starts, so that the rest of zonesim runs without it. It is
// never unloaded. A call through one of these pointers is the same code as uzone.h's `noplt` calls
// compile to.
struct SharedLibrary {
  std::filesystem::path path;
  decltype(&uzone_create_sized) create;
  decltype(&uzone_last_error) last_error;
  decltype(&uzone_destroy) destroy;
  decltype(&uzone_alloc) alloc;
  decltype(&uzone_free) free;
  decltype(&uzone_alloc_bulk) alloc_bulk;
  decltype(&uzone_free_bulk) free_bulk;
};

// Where this program's own copy would be: in the tarball, Bazel's output tree, or its runfiles.
std::vector<std::filesystem::path> library_directories();

// From the first of `directories` that has it, or else the system's path. Throws CannotMeasure.
SharedLibrary load_library(std::span<const std::filesystem::path> directories);

struct BulkTrial {
  bool forwards;  // or else only allocates, resets and frees
  forwarding::Calls calls;
  bool inlined;
  size_t bulk;
};

// What all the runs share.
struct Bench {
  const SharedLibrary& library;
  forwarding::Sessions& sessions;
  std::span<const forwarding::WireFrame> frames;
  int core;
  Arena& arena;
};

// On zones made for it: nanoseconds per packet if it forwards, or else per mbuf. The round decides
// where its memory lies. Throws CannotMeasure.
double sample(const BulkTrial& run, const Bench& bench, size_t round);

struct Linkages {
  Estimate inlined;
  Estimate shared;
  TimeRatio inlining;  // inlined over shared
};

struct Times {
  Linkages single;
  Linkages bulk;
  TimeRatio bulking;  // bulk over single, through the shared library
};

using ByBulk = std::array<Times, kBulks.size()>;

struct Figures {
  ByBulk alone;       // ns per mbuf allocated, reset and freed
  ByBulk forwarding;  // ns per packet
};

// The thresholds that `judge` applies, for the set-up.
std::string judging_rules();
std::vector<Finding> judge(const Figures& figures);
std::string verdict(const Figures& figures);
std::string conclude(const Figures& figures);

}  // namespace zonesim::bulk_inline
