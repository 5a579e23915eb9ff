#include "sim/commands/study/forwarding/sessions.h"

#include <new>

#include "sim/base/random.h"

namespace zonesim::forwarding {
namespace {

cds_lfht* new_table() {
  constexpr size_t kBuckets = 2 * kSubscribers;
  cds_lfht* const table =
      cds_lfht_new_flavor(kBuckets, kBuckets, kBuckets, 0, &urcu_memb_flavor, nullptr);
  if (table == nullptr) throw std::bad_alloc();
  return table;
}

// The session whose node at kNodeOffset is in `table`, and whose field kKey equals `key`.
template <size_t kNodeOffset, auto kKey>
Session* find(cds_lfht* table, uint32_t key) {
  static constexpr auto kSessionOf = [](cds_lfht_node* node) {
    return reinterpret_cast<Session*>(reinterpret_cast<char*>(node) - kNodeOffset);
  };
  const auto matches = [](cds_lfht_node* node, const void* wanted) -> int {
    return kSessionOf(node)->*kKey == *static_cast<const uint32_t*>(wanted);
  };
  cds_lfht_iter place;
  cds_lfht_lookup(table, mix(key), matches, &key, &place);
  cds_lfht_node* const node = cds_lfht_iter_get_node(&place);
  return node == nullptr ? nullptr : kSessionOf(node);
}

}  // namespace

Sessions::Sessions()
    : zone_({.name = "session", .size = sizeof(Session), .align = 64}),
      by_id_(new_table()),
      by_address_(new_table()) {
  const RcuThread registered;
  for (uint16_t subscriber = 1; subscriber <= kSubscribers; ++subscriber) {
    if (dial(subscriber)) continue;
    hang_up_all();
    throw std::bad_alloc();
  }
}

Sessions::~Sessions() {
  const RcuThread registered;
  hang_up_all();
}

Session* Sessions::find_id(uint16_t id) const {
  return find<offsetof(Session, by_id), &Session::id>(by_id_.get(), id);
}

const Session* Sessions::with_address(uint32_t address) const {
  return find<offsetof(Session, by_address), &Session::address>(by_address_.get(), address);
}

bool Sessions::churn(size_t lane) {
  uint16_t& absent = absent_[lane];
  if (absent != 0 && !dial(absent)) return false;
  absent = absent == 0 || absent + kLanes > kSubscribers ? lane + 1 : absent + kLanes;
  hang_up(absent);
  return true;
}

bool Sessions::dial(uint16_t subscriber) {
  void* const item = zone_.alloc();
  if (item == nullptr) return false;
  auto* const session = new (item) Session{.by_id = {},
                                           .by_address = {},
                                           .address = address_of(subscriber),
                                           .id = subscriber,
                                           .mac = mac_of(subscriber)};
  const ReadSection reading;
  cds_lfht_add(by_id_.get(), mix(session->id), &session->by_id);
  cds_lfht_add(by_address_.get(), mix(session->address), &session->by_address);
  return true;
}

void Sessions::hang_up(uint16_t subscriber) {
  Session* session;
  {
    const ReadSection reading;
    session = find_id(subscriber);
    if (session == nullptr) return;
    cds_lfht_del(by_id_.get(), &session->by_id);
    cds_lfht_del(by_address_.get(), &session->by_address);
  }
  zone_.free_rcu(session);  // outside a read section it cannot fail
}

void Sessions::hang_up_all() {
  for (uint16_t subscriber = 1; subscriber <= kSubscribers; ++subscriber) hang_up(subscriber);
  zone_.barrier();
}

}  // namespace zonesim::forwarding
