// The list of built-in workloads, and the pass that counts what one generates.
#include "sim/input/workload/workload.h"

#include "sim/input/workload/generator.h"

namespace zonesim {
namespace {

// With 8,000 subscribers, this fills about four fifths of a 10 Gb/s port downstream.
constexpr Activity kBusyHour[] = {
    {Behaviour::download, 2'000, 1, 6},    // web objects
    {Behaviour::download, 27'000, 9, 12},  // video segments and files
    {Behaviour::upload, 16'000, 3, 9},     // photos and backups
    {Behaviour::call, 4'000, 4, 5},        // spurts of voice and games
    {Behaviour::query, 800},               // DNS
    {Behaviour::keepalive, 10'000},        // LCP echo
    {Behaviour::reconnect, 300'000},
};

// An office or a keen household: a few large transfers at once, on a line that none fills alone.
constexpr Activity kHeavyUse[] = {
    {Behaviour::download, 50, 1, 6},     // web objects
    {Behaviour::download, 200, 13, 15},  // parts of large files
    {Behaviour::upload, 1'000, 12, 14},  // backups
    {Behaviour::call, 500, 4, 5},        // about one call at any time
    {Behaviour::query, 100},             // DNS
    {Behaviour::keepalive, 10'000},      // LCP echo
};
constexpr WorkloadDefault kFastLine[] = {{"shaper", "2.5G/1G"}, {"queue", "2048"}};
constexpr Senders kFastSenders = {500, 250, 512, 1024, 2'000, 10'000, 1'000};

// Eight times the subscribers of `pppoe` need eight times its port.
constexpr WorkloadDefault kLargeRouter[] = {{"cpus", "16"}, {"port-rate", "100G"}};

// Players fetch a few seconds of video at a time, from nearby servers that do not pace.
constexpr Activity kStreaming[] = {
    {Behaviour::download, 4'000, 9, 11},
    {Behaviour::query, 10'000},
    {Behaviour::keepalive, 10'000},
};
constexpr WorkloadDefault kSlowLines[] = {{"shaper", "50M/10M"}, {"queue", "512"}};
constexpr Senders kUnpacedSenders = {50, 10, 384, 640, 2'000, 10'000, 100};

constexpr WorkloadDefault kPipeline[] = {{"topology", "pipeline"}, {"stack", "dpdk"}};

// Maintenance is done at night: a quarter of the busy hour's use.
constexpr Activity kQuietHour[] = {
    {Behaviour::download, 8'000, 1, 6}, {Behaviour::download, 108'000, 9, 12},
    {Behaviour::upload, 64'000, 3, 9},  {Behaviour::call, 16'000, 4, 5},
    {Behaviour::query, 3'200},          {Behaviour::keepalive, 10'000},
};

constexpr Workload kWorkloads[] = {
    {"pppoe", 8'000, 2'000'000, kBusyHour},
    {"fast-subscriber", 1, 2'000'000, kHeavyUse, kFastLine, kFastSenders},
    {"bng", 64'000, 4'000'000, kBusyHour, kLargeRouter},
    {"shaped-bursts", 1'500, 2'000'000, kStreaming, kSlowLines, kUnpacedSenders},
    {"pipeline", 8'000, 2'000'000, kBusyHour, kPipeline},
    {"reconnect-storm", 32'000, 2'000'000, kQuietHour, {}, {}, Outage{10, 100, 20, 2'000}},
};

class WorkloadPass final : public Pass, PacketStream {
 public:
  WorkloadPass(const Workload& workload, uint64_t subscribers, uint64_t seed)
      : generator_(workload, subscribers, seed), packets_(workload.packets) {
    summary_.kind = InputKind::workload;
    summary_.format = "workload";
    summary_.traffic.subscribers = subscribers;
    summary_.traffic.direction = "generated";
  }

  PacketStream* packets() override { return this; }
  InputSummary summary() const override { return summary_; }

  std::span<const Packet> next() override {
    constexpr size_t kBatchPackets = 256;
    TrafficSummary& traffic = summary_.traffic;
    batch_.clear();
    for (; batch_.size() < kBatchPackets && traffic.packets < packets_; ++traffic.packets) {
      const GeneratedPacket generated = generator_.next();
      const Packet& packet = generated.packet;
      batch_.push_back(packet);
      summary_.duration_ns = packet.time_ns;
      traffic.wire_bytes += packet.wire_length;
      ++(is_discovery(generated.content) ? traffic.pppoe_discovery : traffic.pppoe_session);
      ++(packet.direction == Direction::up ? traffic.up : traffic.down);
    }
    return batch_;
  }

 private:
  Generator generator_;
  uint64_t packets_;
  InputSummary summary_;
  std::vector<Packet> batch_;
};

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }

const Workload* find_workload(std::string_view name) {
  for (const Workload& workload : workloads()) {
    if (workload.name == name) return &workload;
  }
  return nullptr;
}

std::string workload_names() {
  std::string names;
  for (const Workload& workload : workloads()) {
    names.append(names.empty() ? "" : ", ").append(workload.name);
  }
  return names;
}

std::unique_ptr<Pass> run_workload(const Workload& workload, uint64_t subscribers, uint64_t seed) {
  return std::make_unique<WorkloadPass>(
      workload, subscribers == 0 ? workload.subscribers : subscribers, seed);
}

}  // namespace zonesim
