// The ring that carries packets from a pipeline's receiving CPU to one worker.
#pragma once

#include <cstdint>

#include "sim/router/buffer.h"
#include "sim/router/fifo.h"
#include "sim/router/rx_ring.h"

namespace zonesim::model {

class PipelineRing {
 public:
  struct Entry {
    RxFrame frame;
    void* item;  // the netgraph item that carries the packet; null under dpdk
  };

  uint32_t waiting() const { return entries_.size(); }
  uint32_t buffers() const { return buffers_.size(); }

  void push(const Entry& entry, Chain chain) {
    entries_.push(entry);
    for (const Buffer& buffer : chain) buffers_.push(buffer);
  }

  // Takes the oldest entry, and writes its buffers to `chain`.
  Entry pop(Buffer* chain) {
    const Entry entry = entries_.pop();
    for (uint32_t i = 0; i < entry.frame.length; ++i) chain[i] = buffers_.pop();
    return entry;
  }

 private:
  Fifo<Entry> entries_;
  Fifo<Buffer> buffers_;
};

}  // namespace zonesim::model
