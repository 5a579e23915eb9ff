// The two helpers of ../capture.py: the capture to be read, and the peer that reads it.
#include <pcap/pcap.h>

#include <charconv>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <string_view>

#include "sim/commands/generate/generate.h"
#include "sim/input/input.h"
#include "sim/input/workload/workload.h"

namespace {

constexpr uint32_t kSnapLength = 68;  // reaches the ports of IPv6 in PPPoE

int fail(std::string_view cause) {
  std::cerr << "capture: " << cause << '\n';
  return 1;
}

int write_packets(const char* count) {
  zonesim::GenerateOptions options{.snap_length = kSnapLength};
  const char* const end = count + std::strlen(count);
  if (std::from_chars(count, end, options.packets).ptr != end || options.packets == 0) {
    return fail("expected a number of packets");
  }
  zonesim::write_capture(*zonesim::find_workload(zonesim::kDefaultInput), options,
                         [](std::string_view bytes) { std::cout << bytes; });
  return std::cout ? 0 : fail("cannot write to standard output");
}

// As little as libpcap can do: no filter, no conversion of times, and no look at the frames.
int count_packets(const char* path) {
  char error[PCAP_ERRBUF_SIZE];
  pcap_t* const pcap =
      pcap_open_offline_with_tstamp_precision(path, PCAP_TSTAMP_PRECISION_NANO, error);
  if (pcap == nullptr) return fail(error);
  uint64_t packets = 0;
  const auto count = [](u_char* total, const pcap_pkthdr*, const u_char*) {
    ++*reinterpret_cast<uint64_t*>(total);
  };
  const bool failed = pcap_loop(pcap, -1, count, reinterpret_cast<u_char*>(&packets)) < 0;
  const int status = failed ? fail(pcap_geterr(pcap)) : 0;
  pcap_close(pcap);
  std::cout << R"({"packets": )" << packets << "}\n";  // as zonesim --json has it
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view command = argc == 3 ? argv[1] : "";
  if (command == "write") return write_packets(argv[2]);
  if (command == "read") return count_packets(argv[2]);
  return fail("usage: capture write PACKETS > FILE, or capture read FILE");
}
