// What the forwarder needs to know of a PPPoE frame (RFC 2516).
#pragma once

#include <rte_ether.h>
#include <stdint.h>

enum frame_kind { FRAME_DATA, FRAME_CONTROL, FRAME_PADT };

// The same for both directions. The id is 0 if the frame belongs to no session.
struct session_key {
  struct rte_ether_addr modem;
  struct rte_ether_addr concentrator;
  uint16_t id;
};

struct pppoe {
  enum frame_kind kind;  // what is not a session's data counts as control
  struct session_key key;
};

struct pppoe parse_pppoe(const uint8_t* frame, uint32_t length, uint16_t in_port);

// Which of `count` queues or workers a frame goes to. Those of no session go to the first.
unsigned steer(const struct session_key* key, unsigned count);
