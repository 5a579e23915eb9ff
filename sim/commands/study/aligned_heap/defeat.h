// Finds the smallest sequence of calls that defeats the round-up search but not the padded one.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/commands/study/aligned_heap/heap/heap.h"

namespace zonesim::aligned_heap {

struct Call {
  enum class Kind : uint8_t { vector, plain, free };
  Kind kind;
  uint32_t argument = 0;  // a plain request's bytes, or the index of the call to undo

  bool operator==(const Call&) const = default;
};

// The bounds of the exhaustive search. Plain requests take every multiple of 4 from 8.
inline constexpr size_t kMostCalls = 4;
inline constexpr uint32_t kLargestPlain = 128;

// Repeats `calls` on an empty heap that starts on a cache line. Returns, for each round, how many
// free blocks its vectors examined and could not use.
std::vector<uint64_t> rejections(heap::Search search, std::span<const Call> calls, size_t rounds);

// A sequence defeats round-up if the padded search never rejects a block, while round-up rejects
// one in the last round, and at least one for every two rounds. Over many rounds that is a bin
// filling with misaligned blocks.
// Returns the one with fewest calls, and then fewest bytes; empty if the bounds hold none.
std::vector<Call> smallest_defeat(size_t rounds);

// "alloc(40); alloc(40, align 64, offset 4); free(call 1)"
std::string describe(std::span<const Call> calls);

}  // namespace zonesim::aligned_heap
