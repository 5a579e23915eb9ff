#include <criterion/criterion.h>

#include "sim/commands/study/result/result.h"

using namespace zonesim;

Test(study, the_verdict_follows_from_the_findings) {
  const Finding holds{"the gain", "", "", Outcome::holds};
  const Finding fails{"the cliff", "", "", Outcome::fails};
  const Finding partly{"the rate", "", "", Outcome::conditional, "on one core"};
  const auto verdict = [](const std::vector<Finding>& all) { return study_verdict(all); };

  cr_assert(verdict({holds, holds}) == "The claim holds.");
  cr_assert(verdict({fails, fails}) == "The claim does not hold.");
  cr_assert(verdict({fails, partly, holds}) ==
            "The claim holds only under conditions. Holds: the gain. In part: the rate, only on "
            "one core. Does not hold: the cliff.");
}
