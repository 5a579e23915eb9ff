// The frames that arrive and those that leave, as pcap files. Times count from the first arrival.
#pragma once

#include <pcap/pcap.h>
#include <rte_mbuf.h>
#include <stdint.h>

struct frame {
  uint64_t time_ns;  // UINT64_MAX after the last frame
  const uint8_t* bytes;
  uint32_t captured;
  uint32_t length;
};

struct capture {
  struct frame next;  // to arrive
  pcap_t* input;
  pcap_dumper_t* output;  // or NULL
  uint64_t start_ns;
};

void capture_open(struct capture* capture, const char* input, const char* output);
void capture_advance(struct capture* capture);
void capture_write(struct capture* capture, uint64_t time_ns, const struct rte_mbuf* packet);
void capture_close(struct capture* capture);
