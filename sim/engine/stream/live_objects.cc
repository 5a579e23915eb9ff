// The queue of a trace's live objects, and its index by id.
#include "sim/engine/stream/live_objects.h"

#include <new>

namespace zonesim {

void LiveObjects::add(void* item, std::optional<uint64_t> id, bool is_alone) {
  if (spare_ == kEnd) {
    if (nodes_.size() == UINT32_MAX) throw std::bad_alloc();
    spare_ = static_cast<uint32_t>(nodes_.size());
    nodes_.emplace_back();
  }
  const uint32_t index = spare_;
  spare_ = nodes_[index].newer;

  const uint32_t newest = nodes_[kEnd].older;
  nodes_[index] = {.item = item, .id = id, .older = newest, .is_alone = is_alone};
  nodes_[newest].newer = index;
  nodes_[kEnd].older = index;

  if (!id) return;
  const auto [chain, is_new] = chains_.try_emplace(*id, Chain{index, index});
  if (is_new) return;
  nodes_[chain->second.newest].newer_with_id = index;
  nodes_[index].older_with_id = chain->second.newest;
  chain->second.newest = index;
}

void* LiveObjects::take(std::optional<uint64_t> id) {
  uint32_t index = nodes_[kEnd].newer;
  if (index == kEnd) return nullptr;

  if (const std::optional<uint64_t> key = id ? id : nodes_[index].id) {
    const auto found = chains_.find(*key);
    if (found == chains_.end()) return nullptr;
    Chain& chain = found->second;
    if (id) index = nodes_[chain.newest].is_alone ? chain.newest : chain.oldest;
    const uint32_t older = nodes_[index].older_with_id;
    const uint32_t newer = nodes_[index].newer_with_id;
    (older == kEnd ? chain.oldest : nodes_[older].newer_with_id) = newer;
    (newer == kEnd ? chain.newest : nodes_[newer].older_with_id) = older;
    if (chain.oldest == kEnd) chains_.erase(found);
  }

  Node& node = nodes_[index];
  nodes_[node.older].newer = node.newer;
  nodes_[node.newer].older = node.older;
  node.newer = spare_;
  spare_ = index;
  return node.item;
}

}  // namespace zonesim
