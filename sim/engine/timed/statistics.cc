// The median, and its interval from order statistics (the sign test, inverted).
#include "sim/engine/timed/statistics.h"

#include <algorithm>
#include <cmath>

namespace zonesim {
namespace {

// The probability that exactly k of n samples lie below the true median. It is computed in
// logarithms, since 2^n may overflow.
double chance_below(double k, double n) {
  return std::exp(std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) -
                  n * std::log(2.0));
}

}  // namespace

Estimate estimate_median(std::vector<double> samples, double wanted) {
  std::sort(samples.begin(), samples.end());
  const size_t n = samples.size();

  size_t dropped = 0;  // at each end
  double confidence = 1 - 2 * chance_below(0, n);
  while (dropped + 1 < n / 2) {
    const double narrower = confidence - 2 * chance_below(dropped + 1, n);
    if (narrower < wanted) break;
    confidence = narrower;
    ++dropped;
  }
  return {.median = (samples[(n - 1) / 2] + samples[n / 2]) / 2,
          .low = samples[dropped],
          .high = samples[n - 1 - dropped],
          .confidence = confidence};
}

}  // namespace zonesim
