// What holds a frame: a chain of buffers.
#pragma once

#include <cstdint>
#include <span>

namespace zonesim::model {

struct Buffer {
  void* mbuf;
  union {
    void* cluster;   // under netgraph; null if the frame was copied into the mbuf
    uintptr_t pool;  // under dpdk: the zone that it goes back to
  };
};

using Chain = std::span<const Buffer>;

}  // namespace zonesim::model
