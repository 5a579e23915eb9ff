// What may be said of a few timing samples without assuming their distribution.
#pragma once

#include <vector>

namespace zonesim {

struct Estimate {
  double median = 0;
  double low = 0;  // the true median lies in [low, high] with probability `confidence`
  double high = 0;
  double confidence = 0;
};

// The interval is the narrowest symmetric pair of samples with at least the given confidence. If
// the samples are too few for that, it is their range, with the lower confidence that this has.
// `samples` must not be empty.
Estimate estimate_median(std::vector<double> samples, double confidence = 0.95);

}  // namespace zonesim
