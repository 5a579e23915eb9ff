// Gives each live item of a tape a small number. The same calls in the same order get the same
// numbers, so a tape need name an item only where it is freed.
#pragma once

#include <cstdint>
#include <vector>

namespace zonesim {

template <class T>
class NamedValues {
 public:
  uint32_t add(T value) {
    if (spare_.empty()) {
      values_.push_back(value);
      return values_.size() - 1;
    }
    const uint32_t name = spare_.back();
    spare_.pop_back();
    values_[name] = value;
    return name;
  }

  T remove(uint32_t name) {
    spare_.push_back(name);
    return values_[name];
  }

 private:
  std::vector<T> values_;
  std::vector<uint32_t> spare_;
};

}  // namespace zonesim
