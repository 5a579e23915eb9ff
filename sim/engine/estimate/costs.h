// What each thing that the counted engine counts is taken to cost.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace zonesim {

enum class CostKind : uint8_t { call, object, trip, moved, l2, llc, cold, remote };

struct CostName {
  CostKind kind;
  const char* key;  // in --cost and JSON
  const char* meaning;
};

inline constexpr std::array kCostNames = {
    CostName{CostKind::call, "call", "a call"},
    CostName{CostKind::object, "object", "each further object of a bulk"},
    CostName{CostKind::trip, "trip", "a trip"},
    CostName{CostKind::moved, "moved", "an object that a trip moves"},
    CostName{CostKind::l2, "l2", "a line in the CPU's own L2"},
    CostName{CostKind::llc, "llc", "a last-level line"},
    CostName{CostKind::cold, "cold", "a cold line"},
    CostName{CostKind::remote, "remote", "an other-CPU line"}};

template <class T>
struct ByCostKind {
  T& operator[](CostKind kind) { return all[static_cast<size_t>(kind)]; }
  const T& operator[](CostKind kind) const { return all[static_cast<size_t>(kind)]; }

  std::array<T, kCostNames.size()> all{};
};

struct UnitCost {
  enum class Origin : uint8_t {
    unknown,
    given,
    measured,
    assumed,  // an other-CPU line that could not be measured costs what a cold one does
  };

  bool is_known() const { return origin != Origin::unknown; }

  double ns = 0;
  Origin origin = Origin::unknown;
};

using UnitCosts = ByCostKind<UnitCost>;

// Reads "trip=80ns,remote=0.06us" over `earlier`. Throws OptionError for --cost.
UnitCosts parse_costs(std::string_view text, UnitCosts earlier = {});

}  // namespace zonesim
