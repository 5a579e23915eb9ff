#include "capture.h"

#include <rte_cycles.h>
#include <stdlib.h>

// Times are multiplied by rates, and must not overflow.
static const uint64_t longest_ns = UINT64_C(24) * 3600 * NS_PER_S;

void capture_open(struct capture* capture, const char* input, const char* output) {
  char error[PCAP_ERRBUF_SIZE];
  *capture = (struct capture){
      .input = pcap_open_offline_with_tstamp_precision(input, PCAP_TSTAMP_PRECISION_NANO, error)};
  if (capture->input == NULL) rte_exit(EXIT_FAILURE, "cannot read the input: %s\n", error);
  if (pcap_datalink(capture->input) != DLT_EN10MB) {
    rte_exit(EXIT_FAILURE, "%s does not hold Ethernet frames\n", input);
  }
  if (output != NULL) {
    capture->output = pcap_dump_open(capture->input, output);
    if (capture->output == NULL) rte_exit(EXIT_FAILURE, "%s\n", pcap_geterr(capture->input));
  }
  capture_advance(capture);
}

void capture_advance(struct capture* capture) {
  struct pcap_pkthdr* header;
  const uint8_t* bytes;
  const int status = pcap_next_ex(capture->input, &header, &bytes);
  if (status == PCAP_ERROR_BREAK) {
    capture->next.time_ns = UINT64_MAX;
    return;
  }
  if (status != 1) rte_exit(EXIT_FAILURE, "%s\n", pcap_geterr(capture->input));

  const uint64_t stamp = (uint64_t)header->ts.tv_sec * NS_PER_S + header->ts.tv_usec;
  if (capture->next.bytes == NULL) capture->start_ns = stamp;
  const uint64_t earliest = capture->start_ns + capture->next.time_ns;  // time never runs back
  capture->next = (struct frame){.time_ns = RTE_MAX(stamp, earliest) - capture->start_ns,
                                 .bytes = bytes,
                                 .captured = RTE_MIN(header->caplen, header->len),
                                 .length = header->len};
  if (capture->next.time_ns > longest_ns) rte_exit(EXIT_FAILURE, "the input spans over a day\n");
}

void capture_write(struct capture* capture, uint64_t time_ns, const struct rte_mbuf* packet) {
  if (capture->output == NULL) return;
  const uint64_t stamp = capture->start_ns + time_ns;
  const struct pcap_pkthdr header = {.ts = {stamp / NS_PER_S, stamp % NS_PER_S},
                                     .caplen = packet->data_len,
                                     .len = packet->pkt_len};
  pcap_dump((uint8_t*)capture->output, &header, rte_pktmbuf_mtod(packet, const uint8_t*));
}

void capture_close(struct capture* capture) {
  if (capture->output != NULL) {
    if (pcap_dump_flush(capture->output) != 0) rte_exit(EXIT_FAILURE, "cannot write the output\n");
    pcap_dump_close(capture->output);
  }
  pcap_close(capture->input);
}
