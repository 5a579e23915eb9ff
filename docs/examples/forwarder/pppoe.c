#include "pppoe.h"

#include <rte_jhash.h>
#include <string.h>

#include "options.h"

enum { TYPE_AT = 12, CODE_AT = 15, SESSION_AT = 16, PROTOCOL_AT = 20, HEADER_BYTES = 22 };
enum { CODE_PADT = 0xa7, FIRST_CONTROL_PROTOCOL = 0x8000 };

static uint16_t read16(const uint8_t* bytes) { return bytes[0] << 8 | bytes[1]; }

struct pppoe parse_pppoe(const uint8_t* frame, uint32_t length, uint16_t in_port) {
  struct pppoe pppoe = {.kind = FRAME_CONTROL};
  if (length < PROTOCOL_AT) return pppoe;
  const uint16_t type = read16(frame + TYPE_AT);
  if (type == RTE_ETHER_TYPE_PPPOE_DISCOVERY) {
    if (frame[CODE_AT] == CODE_PADT) pppoe.kind = FRAME_PADT;
  } else if (type == RTE_ETHER_TYPE_PPPOE_SESSION && length >= HEADER_BYTES) {
    if (read16(frame + PROTOCOL_AT) < FIRST_CONTROL_PROTOCOL) pppoe.kind = FRAME_DATA;
  } else {
    return pppoe;
  }
  const uint8_t* destination = frame;
  const uint8_t* source = frame + RTE_ETHER_ADDR_LEN;
  const bool up = in_port == ACCESS_PORT;
  memcpy(&pppoe.key.modem, up ? source : destination, RTE_ETHER_ADDR_LEN);
  memcpy(&pppoe.key.concentrator, up ? destination : source, RTE_ETHER_ADDR_LEN);
  pppoe.key.id = read16(frame + SESSION_AT);
  return pppoe;
}

unsigned steer(const struct session_key* key, unsigned count) {
  return key->id == 0 ? 0 : rte_jhash_1word(key->id, 0) % count;
}
