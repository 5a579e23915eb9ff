#include "options.h"

#include <rte_common.h>
#include <rte_mempool.h>
#include <rte_sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct number {
  const char* flag;
  size_t offset;
  uint64_t preset, least, most;
  bool power_of_two;
  const char* meaning;
};

#define FIELD(name) offsetof(struct options, name)
static const struct number numbers[] = {
    {"--mbufs", FIELD(mbufs), 65535, 1, 1 << 24, false, "mbufs in the pool"},
    {"--cache", FIELD(cache), 256, 0, RTE_MEMPOOL_CACHE_MAX_SIZE, false, "the pool's cache size"},
    {"--ring", FIELD(ring), 1024, 256, 4096, true, "descriptors in each RX and TX ring"},
    {"--port-mbps", FIELD(port_mbps), 10000, 1, 100000, false, "each port's rate"},
    {"--sched-mbps", FIELD(sched_mbps), 0, 0, 100000, false,
     "the port rate that rte_sched is told, or 0 for the true one"},
    {"--down-mbps", FIELD(down_mbps), 100, 1, 100000, false, "each subscriber's rate down"},
    {"--up-mbps", FIELD(up_mbps), 20, 1, 100000, false, "each subscriber's rate up"},
    {"--bucket", FIELD(bucket), 64000, 4096, 1 << 30, false, "bytes in a token bucket"},
    {"--queue", FIELD(queue), 256, BURST, 4096, true, "packets in a shaper's queue"},
    {"--overhead", FIELD(overhead), RTE_SCHED_FRAME_OVERHEAD_DEFAULT, 0, 1024, false,
     "bytes that wires and shapers add to each frame"},
    {"--sessions", FIELD(sessions), 8192, 8, 1 << 15, true, "sessions on each lcore"},
    {"--turn-ns", FIELD(turn_ns), 1000, 1, 1000000, false, "the cost of a turn of the poll loop"},
    {"--packet-ns", FIELD(packet_ns), 500, 0, 1000000, false, "and of each packet that it takes"},
};

static _Noreturn void usage(const char* problem, const char* word) {
  fprintf(
      stderr,
      "forwarder: %s%s\n"
      "usage: forwarder EAL-OPTIONS -- --input PCAP [OPTIONS]\n"
      "  --output        a pcap file for the frames that leave\n"
      "  --driver        ixgbe, mlx5, virtio or prompt [ixgbe]\n"
      "  --access-mac    frames from it go downstream [02:80:00:ff:00:00]\n"
      "  --pipeline      the first lcore receives, and the others shape and send\n"
      "  --backpressure  a full TX ring holds packets in the shapers, and drops none of theirs\n"
      "  --drain         a turn sends all that the shapers let go, not just one burst\n"
      "  --measured      a turn costs the CPU time that it took, so runs differ\n",
      problem, word);
  for (const struct number* n = numbers; n < numbers + RTE_DIM(numbers); ++n) {
    fprintf(stderr, "  %-15s %s [%" PRIu64 "]: %s%" PRIu64 " to %" PRIu64 "\n", n->flag, n->meaning,
            n->preset, n->power_of_two ? "a power of two, " : "", n->least, n->most);
  }
  exit(2);
}

static uint64_t* field_of(struct options* options, const struct number* number) {
  return (uint64_t*)((char*)options + number->offset);
}

static void set_number(struct options* options, const char* flag, const char* text) {
  for (const struct number* n = numbers; n < numbers + RTE_DIM(numbers); ++n) {
    if (strcmp(flag, n->flag) != 0) continue;
    char* end;
    const uint64_t value = strtoull(text, &end, 10);
    if (end == text || *end != '\0' || value < n->least || value > n->most ||
        (n->power_of_two && !rte_is_power_of_2(value))) {
      usage("bad value for ", flag);
    }
    *field_of(options, n) = value;
    return;
  }
  usage("unknown option ", flag);
}

struct options parse_options(int argc, char** argv) {
  struct options options = {.driver = "ixgbe", .access_mac = {{0x02, 0x80, 0, 0xff, 0, 0}}};
  for (size_t i = 0; i < RTE_DIM(numbers); ++i) {
    *field_of(&options, &numbers[i]) = numbers[i].preset;
  }

  for (int i = 1; i < argc; ++i) {
    const char* flag = argv[i];
    if (strcmp(flag, "--pipeline") == 0) {
      options.pipeline = true;
    } else if (strcmp(flag, "--backpressure") == 0) {
      options.backpressure = true;
    } else if (strcmp(flag, "--drain") == 0) {
      options.drain = true;
    } else if (strcmp(flag, "--measured") == 0) {
      options.measured = true;
    } else if (++i == argc) {
      usage("no value for ", flag);
    } else if (strcmp(flag, "--input") == 0) {
      options.input = argv[i];
    } else if (strcmp(flag, "--output") == 0) {
      options.output = argv[i];
    } else if (strcmp(flag, "--driver") == 0) {
      options.driver = argv[i];
    } else if (strcmp(flag, "--access-mac") == 0) {
      if (rte_ether_unformat_addr(argv[i], &options.access_mac) != 0) usage("bad value for ", flag);
    } else {
      set_number(&options, flag, argv[i]);
    }
  }
  if (options.input == NULL) usage("no ", "--input");
  if (options.sched_mbps == 0) options.sched_mbps = options.port_mbps;
  if (RTE_MAX(options.down_mbps, options.up_mbps) > options.sched_mbps) {
    usage("a subscriber's rate exceeds ", "the port's");
  }
  return options;
}
