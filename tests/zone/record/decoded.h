// Reads a compact trace as docs/reference/formats.md describes it, with none of the product's code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace uzone::test {

struct Decoded {
  struct Call {
    uint64_t time_ns, count, cpu, zone;
    char op;  // 'a'lloc, 'f'ree, or 'x' for a failure
    bool is_uncached;
  };
  struct Zone {
    uint64_t item_size, limit, cache_size;
    bool joined_late;
    std::string name;
  };

  // Such as "a1 f32 x1".
  std::string words() const;

  std::vector<Call> calls;
  std::vector<Zone> zones;
  std::map<uint64_t, uint64_t> lost;  // by cause
  bool has_end = false;
};

Decoded decode(const std::string& file);

// A folder that goes with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(const std::string& name) const { return folder_ + "/" + name; }

 private:
  std::string folder_;
};

}  // namespace uzone::test
