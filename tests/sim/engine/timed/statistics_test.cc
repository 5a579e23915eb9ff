// Statistics and sampling, on fixed samples and a made-up clock.
#include "sim/engine/timed/paired.h"

#include <criterion/criterion.h>

#include <numeric>

namespace zonesim {
namespace {

using std::chrono::nanoseconds;

// n, n - 1, ..., 1, so that a sample's value is its rank.
std::vector<double> ranks(size_t n) {
  std::vector<double> samples(n);
  std::iota(samples.rbegin(), samples.rend(), 1);
  return samples;
}

Test(statistics, median_of_odd_and_even_counts) {
  cr_assert_eq(estimate_median({7}).median, 7);
  cr_assert_eq(estimate_median({9, 1, 5}).median, 5);
  cr_assert_eq(estimate_median({9, 1, 5, 2}).median, 3.5);
}

// Each confidence is 1 - 2 * (C(n, 0) + ... + C(n, rank - 1)) / 2^n.
Test(statistics, intervals_match_the_binomial_distribution) {
  const struct {
    size_t n;
    double rank;
    double confidence;
  } cases[] = {{1, 1, 0},
               {2, 1, 0.5},
               {5, 1, 1 - 2 / 32.0},
               {6, 1, 1 - 2 / 64.0},
               {9, 2, 1 - 2 * (1 + 9) / 512.0},
               {12, 3, 1 - 2 * (1 + 12 + 66) / 4096.0},
               {15, 4, 1 - 2 * (1 + 15 + 105 + 455) / 32768.0},
               {100, 40, 0.9647997998},
               {2000, 956, 0.9534471795}};
  for (const auto& expected : cases) {
    const Estimate estimate = estimate_median(ranks(expected.n));
    cr_assert_eq(estimate.low, expected.rank, "n = %zu", expected.n);
    cr_assert_eq(estimate.high, expected.n + 1 - expected.rank, "n = %zu", expected.n);
    cr_assert_float_eq(estimate.confidence, expected.confidence, 1e-9, "n = %zu", expected.n);
  }
}

Test(statistics, two_outliers_in_twelve_move_nothing) {
  std::vector<double> samples = ranks(12);
  samples[0] = samples[1] = 1e9;
  const Estimate estimate = estimate_median(samples);
  cr_assert_eq(estimate.median, 6.5);
  cr_assert_eq(estimate.high, 10);
}

Test(sampling, lasts_the_least_time_and_little_more) {
  for (const int64_t lap_ns : {1, 777, 3'000'000, 50'000'000}) {
    int64_t total_ns = 0;
    int runs = 0;
    const auto run = [&](uint64_t laps) {
      ++runs;
      total_ns += laps * lap_ns;
      return nanoseconds(laps * lap_ns);
    };
    cr_assert_eq(sample_laps(run, nanoseconds(20'000'000)), lap_ns);
    cr_assert_geq(total_ns, 20'000'000);
    cr_assert_leq(total_ns, 20'000'000 + lap_ns);
    cr_assert_leq(runs, 6);
  }
}

}  // namespace
}  // namespace zonesim
