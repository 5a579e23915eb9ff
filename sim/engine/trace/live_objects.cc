// The queue of a trace's live objects, and its index by id.
#include "sim/engine/trace/live_objects.h"

#include <new>

namespace zonesim {

void LiveObjects::add(void* item, std::optional<uint64_t> id) {
  if (spare_ == kEnd) {
    if (nodes_.size() == UINT32_MAX) throw std::bad_alloc();
    spare_ = static_cast<uint32_t>(nodes_.size());
    nodes_.emplace_back();
  }
  const uint32_t index = spare_;
  spare_ = nodes_[index].newer;

  const uint32_t newest = nodes_[kEnd].older;
  nodes_[index] = {.item = item, .id = id, .older = newest};
  nodes_[newest].newer = index;
  nodes_[kEnd].older = index;

  if (!id) return;
  const auto [chain, is_new] = chains_.try_emplace(*id, Chain{index, index});
  if (is_new) return;
  nodes_[chain->second.newest].next_with_id = index;
  chain->second.newest = index;
}

std::optional<void*> LiveObjects::take(std::optional<uint64_t> id) {
  uint32_t index = nodes_[kEnd].newer;
  if (index == kEnd) return std::nullopt;

  // The oldest object of all is also the oldest of its own id, so both cases unlink alike.
  if (!id) id = nodes_[index].id;
  if (id) {
    const auto chain = chains_.find(*id);
    if (chain == chains_.end()) return std::nullopt;
    index = chain->second.oldest;
    chain->second.oldest = nodes_[index].next_with_id;
    if (chain->second.oldest == kEnd) chains_.erase(chain);
  }

  Node& node = nodes_[index];
  nodes_[node.older].newer = node.newer;
  nodes_[node.newer].older = node.older;
  node.newer = spare_;
  spare_ = index;
  return node.item;
}

}  // namespace zonesim
