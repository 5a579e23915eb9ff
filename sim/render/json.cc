#include "sim/render/json.h"

#include <cmath>

namespace zonesim {

Json plain_number(double value) {
  constexpr double kLargestExact = 0x1p53;
  const bool is_whole = value == std::floor(value) && std::abs(value) <= kLargestExact;
  return is_whole ? Json(std::llround(value)) : Json(value);
}

std::string render_json(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace zonesim
