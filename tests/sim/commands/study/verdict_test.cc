// The overall outcome, and gains in words.
#include <criterion/criterion.h>

#include "sim/commands/study/shared/gain.h"
#include "sim/commands/study/shared/study.h"
#include "tests/sim/commands/study/gains.h"

namespace zonesim {
namespace {

Test(study, the_outcome_follows_from_the_claims_alone) {
  const Finding holds{"", "", "", Outcome::holds};
  const Finding fails{"", "", "", Outcome::fails};
  const Finding open{"", "", "", Outcome::inconclusive};
  const Finding question{"Is it?", "", "", Outcome::holds};
  const auto outcome = [](const std::vector<Finding>& all) { return overall(all); };

  cr_assert(outcome({holds, holds}) == Outcome::holds);
  cr_assert(outcome({fails, question}) == Outcome::fails);
  cr_assert(outcome({holds, open}) == Outcome::inconclusive);
  cr_assert(outcome({holds, open, fails}) == Outcome::conditional);
}

Test(study, a_gain_is_in_throughput_and_has_its_interval) {
  cr_assert(gain_text({0.5, 0.4, 0.8, Difference::faster}) == "+100% (+25 to +150)");
  cr_assert(gain_text(gain_between(-0.5, 1.5)) == "+0.5% (-0.5 to +1.5: the same)");
  cr_assert(gain_text(gain_between(-9, 13)) == "+2% (-9 to +13: inconclusive)");
}

Test(study, the_same_is_kept_apart_from_inconclusive) {
  const auto words = [](const std::vector<TimeRatio>& all) { return effect_in_words(all); };
  cr_assert(words({gain_near(-54), gain_near(-32)}) == "loses 32 to 54%");
  cr_assert(words({gain_near(0), gain_near(0.2)}) == "makes no difference");
  cr_assert(words({gain_near(5), gain_near(0), gain_between(-9, 9)}) ==
            "gains 5% in 1 case, makes no difference in 1 case and gives an inconclusive result "
            "in 1 case");
}

Test(study, warns_only_of_what_is_inconclusive) {
  const SamplingPlan plan = {.max_time = {}, .least_rounds = 40, .group = 2};
  for (const double noise : {0.0, 0.3}) {
    const PairedSamples samples(4, plan, [&](size_t row, size_t round) {
      return row == 3 ? 1 + (round % 2 == 0 ? noise : -noise) : 1;
    });
    StudyResult result;
    describe_sampling(samples, 4, plan, result);
    cr_assert_eq(result.warnings.size(), noise == 0 ? 0 : 1);
    if (noise != 0) cr_assert(result.warnings[0].starts_with("1 of 2 comparisons"));
  }
}

}  // namespace
}  // namespace zonesim
