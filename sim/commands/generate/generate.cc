// The pcap file around the frames: nanosecond timestamps, in the host's byte order.
#include "sim/commands/generate/generate.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "sim/commands/generate/framer.h"
#include "sim/input/workload/generator.h"

namespace zonesim {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint32_t kFirstSecond = 1'700'000'000;  // any fixed date keeps the file reproducible
constexpr size_t kWriteBytes = size_t{1} << 16;

struct FileHeader {
  uint32_t magic = 0xa1b23c4d;
  uint16_t major = 2;
  uint16_t minor = 4;
  uint32_t reserved[2] = {};
  uint32_t snap_length;
  uint32_t link_type = 1;  // Ethernet
};

struct RecordHeader {
  uint32_t seconds;
  uint32_t nanoseconds;
  uint32_t captured_length;
  uint32_t wire_length;
};

template <typename Header>
void append(std::string& bytes, const Header& header) {
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
}

}  // namespace

void write_capture(const Workload& workload, const GenerateOptions& options,
                   const std::function<void(std::string_view)>& write) {
  Generator generator(workload,
                      options.subscribers == 0 ? workload.subscribers : options.subscribers,
                      options.seed);
  Framer framer;
  std::string bytes;
  append(bytes, FileHeader{.snap_length = options.snap_length});
  uint64_t left = options.packets == 0 ? workload.packets : options.packets;
  for (; left > 0; --left) {
    const GeneratedPacket generated = generator.next();
    const Packet& packet = generated.packet;
    const uint32_t captured = std::min(packet.wire_length, options.snap_length);
    append(bytes, RecordHeader{static_cast<uint32_t>(kFirstSecond + packet.time_ns / kSecond),
                               static_cast<uint32_t>(packet.time_ns % kSecond), captured,
                               packet.wire_length});
    const std::string_view start = framer.start_of(generated).substr(0, captured);
    bytes.append(start).append(captured - start.size(), '\0');
    if (bytes.size() >= kWriteBytes) {
      write(bytes);
      bytes.clear();
    }
  }
  write(bytes);
}

// A real capture with this header is most unlikely to start in the same hour.
bool is_generated_capture(std::string_view start) {
  constexpr uint32_t kLongestWait = 3600;  // seconds, for a workload's first packet
  struct {
    FileHeader file;
    RecordHeader first;
  } found{};
  if (start.copy(reinterpret_cast<char*>(&found), sizeof found) < sizeof found) return false;
  const FileHeader own{.snap_length = found.file.snap_length};
  return std::memcmp(&found.file, &own, sizeof own) == 0 &&
         found.first.seconds - kFirstSecond < kLongestWait;
}

}  // namespace zonesim
