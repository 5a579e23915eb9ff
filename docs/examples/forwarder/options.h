// The forwarder's command line, which follows DPDK's own and a "--".
#pragma once

#include <rte_ether.h>
#include <stdbool.h>
#include <stdint.h>

enum { ACCESS_PORT, NETWORK_PORT, PORTS };
enum { BURST = 32, MAX_LCORES = 16 };

struct options {
  const char* input;
  const char* output;  // or NULL
  const char* driver;
  struct rte_ether_addr access_mac;
  bool pipeline;
  bool backpressure;
  bool drain;
  bool measured;
  uint64_t mbufs;
  uint64_t cache;
  uint64_t ring;
  uint64_t port_mbps;
  uint64_t sched_mbps;
  uint64_t down_mbps;
  uint64_t up_mbps;
  uint64_t bucket;
  uint64_t queue;
  uint64_t overhead;
  uint64_t sessions;
  uint64_t turn_ns;
  uint64_t packet_ns;
};

// Exits with status 2 on bad usage.
struct options parse_options(int argc, char** argv);
