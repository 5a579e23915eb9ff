// What became of the frames. Each that is offered ends in one of the other counts.
#pragma once

#include <stdint.h>

struct totals {
  uint64_t offered;
  uint64_t sent;
  uint64_t oversize_drops;  // longer than an mbuf
  uint64_t rx_drops;        // the RX ring had no empty mbuf
  uint64_t pipeline_drops;
  uint64_t session_drops;  // the session table was full
  uint64_t queue_drops;
  uint64_t tx_drops;
};

static inline uint64_t frames_inside(const struct totals* t) {
  return t->offered - t->sent - t->oversize_drops - t->rx_drops - t->pipeline_drops -
         t->session_drops - t->queue_drops - t->tx_drops;
}
