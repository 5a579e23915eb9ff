// The relay delivers everything in order, and carries an error back.
#include "sim/input/stream/packet_relay.h"

#include <criterion/criterion.h>

#include <stdexcept>
#include <vector>

namespace zonesim {
namespace {

// Numbers the packets by their times, in batches that do not divide a chunk.
void send_numbered(PacketRelay& relay, uint64_t count) {
  std::vector<Packet> batch;
  for (uint64_t i = 0; i < count; ++i) {
    batch.emplace_back().time_ns = i;
    if (batch.size() < 250 && i + 1 < count) continue;
    relay.send(batch);
    batch.clear();
  }
}

Test(relay, delivers_every_packet_in_order) {
  for (const uint64_t count : {0, 1, 8250, 300'001}) {
    uint64_t next = 0;
    uint64_t misplaced = 0;
    PacketRelay relay([&](std::span<const Packet> packets) {
      for (const Packet& packet : packets) misplaced += packet.time_ns != next++;
    });
    send_numbered(relay, count);
    relay.finish();
    cr_expect_eq(next, count);
    cr_expect_eq(misplaced, 0);
  }
}

Test(relay, throws_what_the_receiver_threw_and_calls_it_no_more) {
  for (const uint64_t count : {1, 10'000, 300'000}) {
    int calls = 0;
    bool thrown = false;
    try {
      PacketRelay relay([&](std::span<const Packet> /*packets*/) {
        ++calls;
        throw std::length_error("full");
      });
      send_numbered(relay, count);
      relay.finish();
    } catch (const std::length_error&) {
      thrown = true;
    }
    cr_expect(thrown);
    cr_expect_eq(calls, 1);
  }
}

}  // namespace
}  // namespace zonesim
