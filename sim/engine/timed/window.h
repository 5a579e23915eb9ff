// Turns a recording into a *window*: calls that can be replayed in a loop, compiled into one
// compact program for each thread. One pass of the loop is a *lap*.
//
// Between its allocation and its free, an item's address waits in a cell. An allocation waits for
// its cell to be empty, and a free for it to be full. A cell has one thread that fills it and one
// that empties it, and in the recorded order these alternate. So the earliest step not yet taken
// never waits, and the threads cannot deadlock.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/engine/timed/recorder.h"

namespace zonesim {

// One call, or one operand of a bulk call. It has only four bytes, so that the programs do not push
// items out of the processor's caches.
struct Step {
  enum Kind : uint8_t { alloc, free, alloc_bulk, free_bulk };

  uint32_t kind : 2;
  uint32_t zone : 8;
  uint32_t value : 22;  // a cell; for a bulk call, how many steps follow, each with a cell
};
static_assert(sizeof(Step) == 4);

using Program = std::vector<Step>;

// The number of an item's cell. It is written to the start of the item when that is allocated, and
// checked before it is freed.
using ItemHeader = uint64_t;

// Cells come in blocks, each for one pair of threads, so that no others share its cache lines.
inline constexpr uint32_t kCellsPerBlock = 16;
// How many items a thread may get ahead of one that frees them, as a ring between them would allow.
inline constexpr uint32_t kHandOverSlack = 512;

struct Window {
  // By thread.
  std::vector<Program> setup;     // allocates the items that a lap expects from the one before
  std::vector<Program> lap;       // ends with the same items live as it began with
  std::vector<Program> teardown;  // frees the items that the last lap leaves

  std::vector<uint64_t> peak_live;  // by zone, with the slack
  uint32_t cells = 0;               // a multiple of kCellsPerBlock
  uint32_t longest_bulk = 0;
  uint64_t calls = 0;          // in a lap
  uint64_t closing_calls = 0;  // of those, the ones that were not recorded
};

// Closes the recording into a loop. Some objects are still live at the recording's end, and some
// were freed without being allocated in it. These are paired up, oldest first, so that one lap
// allocates the object and the next frees it. If the two kinds differ in number, calls are added at
// the lap's end to make up the rest.
Window close_window(Recording recording);

}  // namespace zonesim
