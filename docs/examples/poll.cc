#include <uzone/zone/burst.h>

#include <array>
#include <cassert>
#include <cstring>

int main() {
  uzone::Zone zone({.name = "mbuf", .size = 2048});

  for (int poll = 0; poll < 1000; ++poll) {
    uzone::Burst burst(zone);  // borrows this CPU's cache until the scope ends
    std::array<void*, 32> packets;
    if (!burst.alloc_bulk(packets)) continue;
    for (void* packet : packets) {
      void* scratch = burst.alloc();  // the slot: a register
      if (scratch != nullptr) std::memcpy(scratch, "note", 5);
      burst.free(scratch);
      burst.free(packet);
    }
  }

  assert(zone.stats().used == 0);
}
