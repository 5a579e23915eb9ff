// Hands packets to a second thread, so that reading an input and playing it overlap.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "sim/input/stream/packet.h"

namespace zonesim {

// The receiver gets every packet, in order, and is never called twice at once. The input is read on
// the caller's thread, so destroying a PacketRelay never blocks on a silent pipe. No thread starts
// for a short input, and if none can start, the caller's does the work.
class PacketRelay {
 public:
  using Receiver = std::function<void(std::span<const Packet>)>;

  // Large enough that waking a thread costs little beside playing them.
  static constexpr size_t kChunkPackets = 8192;

  explicit PacketRelay(Receiver receiver) : receiver_(std::move(receiver)) {}
  PacketRelay(const PacketRelay&) = delete;
  PacketRelay& operator=(const PacketRelay&) = delete;
  ~PacketRelay() { stop(); }

  // Both throw what the receiver threw. After finish(), all has been received.
  void send(std::span<const Packet> packets);
  void finish();

 private:
  using Chunk = std::vector<Packet>;

  Chunk& chunk(size_t number) { return chunks_[number % chunks_.size()]; }
  bool has_thread();
  void send_chunk();
  void receive_chunks();
  void stop();

  Receiver receiver_;
  // The thread owns the chunks from received_ up to sent_, and the caller fills the next.
  std::array<Chunk, 8> chunks_;
  std::mutex mutex_;  // for the four below; sent_ is read without it by its one writer
  size_t sent_ = 0;
  size_t received_ = 0;
  bool ended_ = false;
  std::exception_ptr error_;
  std::condition_variable changed_;
  std::thread thread_;
};

}  // namespace zonesim
