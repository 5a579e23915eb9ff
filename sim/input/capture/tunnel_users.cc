// Legs that turn out to belong to one user are merged by union-find.
#include "sim/input/capture/tunnel_users.h"

#include "sim/input/stream/packet.h"

namespace zonesim {
namespace {

uint64_t tunnel_key(const Headers& headers) {
  return mix(unordered_pair(headers.source.tunnel_end, headers.destination.tunnel_end));
}

// The key includes the tunnel, since a gateway in the middle of a chain is on the Internet's side
// of one tunnel and on the subscribers' side of the next.
uint64_t end_key(const Headers& headers, const Endpoint& end) {
  return identity_of(tunnel_key(headers) + end.tunnel_end);
}

}  // namespace

void TunnelUsers::vote(const Headers& headers) {
  constexpr int64_t kAddressWeight = 8;  // ports mislead more often
  const std::optional<Direction> likely = likely_direction(headers);
  if (!likely || !headers.has_ip || headers.stays_local) return;
  const bool by_address = headers.source.is_private() != headers.destination.is_private();
  const Endpoint& gateway = *likely == Direction::down ? headers.source : headers.destination;
  gateway_votes_[end_key(headers, gateway)] += by_address ? kAddressWeight : 1;
}

std::optional<Direction> TunnelUsers::direction_of(const Headers& headers) const {
  const auto votes = [&](const Endpoint& end) {
    const int64_t* const found = gateway_votes_.find(end_key(headers, end));
    return found != nullptr ? *found : 0;
  };
  const int64_t sender = votes(headers.source);
  const int64_t receiver = votes(headers.destination);
  if (sender != receiver) return up_if(receiver > sender);
  if (headers.crossing != Crossing::unknown) return std::nullopt;
  return up_if(headers.source.tunnel_end > headers.destination.tunnel_end);  // at least consistent
}

uint64_t TunnelUsers::resolve(const uint64_t* user) const {
  uint64_t identity = user != nullptr ? *user : kNoSubscriber;
  while (identity != kNoSubscriber) {
    const User* const found = users_.find(identity);
    if (found == nullptr || found->same_as == kNoSubscriber) break;
    identity = found->same_as;
  }
  return identity;
}

uint64_t TunnelUsers::user_of(const Headers& headers, Direction direction) {
  const bool is_gtp = headers.access == Access::gtp;
  // An id is unique only at its receiver, which chose it. GTP users are matched across tunnels,
  // since a mobile user moves between them and may have several bearers.
  const uint64_t scope = is_gtp ? 0 : tunnel_key(headers);
  const uint64_t leg =
      identity_of(scope + (uint64_t{headers.destination.tunnel_end} << 32 | headers.tunnel_id));
  uint64_t user = resolve(legs_.find(leg));
  if (!headers.is_data || headers.stays_local) return user;

  const uint64_t address = identity_of(scope + mix(client_of(headers, direction).address));
  const uint64_t holder = headers.has_ip ? resolve(addresses_.find(address)) : kNoSubscriber;
  if (user != kNoSubscriber && user == holder) [[likely]]
    return user;
  if (user == kNoSubscriber) {
    if (users_.size() == BoundedMap<User>::kLimit) return legs_[leg] = leg;
    user = legs_[leg] = leg;
    users_[user].directions = 1 << static_cast<int>(direction);
    ++count_;
  }
  if (!headers.has_ip) return user;
  // An L2TP session has one leg each way: a further leg with its address is another session.
  const User* const mine = users_.find(user);
  const User* const theirs = holder != kNoSubscriber ? users_.find(holder) : nullptr;
  if (mine == nullptr || theirs == nullptr ||
      (!is_gtp && (mine->directions & theirs->directions) != 0)) {
    return addresses_[address] = user;
  }
  users_[holder].directions |= mine->directions;
  users_[user].same_as = holder;
  --count_;
  return legs_[leg] = holder;
}

}  // namespace zonesim
