// The objects that a trace has allocated from one zone and not yet freed.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

namespace zonesim {

// A queue in order of allocation, from which an object can also be taken by its id. Objects that
// share an id because one call allocated them leave oldest first. If a single allocation repeats a
// live id, the tracer lost a free. The next free of that id then takes the new object, or else
// every later pair would be mismatched.
class LiveObjects {
 public:
  void add(void* item, std::optional<uint64_t> id, bool is_alone = false);
  // The next object with this id, or the oldest of all without one. Null if there is none.
  void* take(std::optional<uint64_t> id);

 private:
  static constexpr uint32_t kEnd = 0;  // nodes_[kEnd] closes the ring and holds no object

  struct Node {
    void* item = nullptr;
    std::optional<uint64_t> id;
    uint32_t older = kEnd;
    uint32_t newer = kEnd;  // or the next spare node
    uint32_t older_with_id = kEnd;
    uint32_t newer_with_id = kEnd;
    bool is_alone = false;
  };
  struct Chain {
    uint32_t oldest;
    uint32_t newest;
  };

  std::vector<Node> nodes_{1};
  std::unordered_map<uint64_t, Chain> chains_;
  uint32_t spare_ = kEnd;
};

}  // namespace zonesim
