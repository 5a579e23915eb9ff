// bulk-inline's judging on fixed figures, and its loading of the shared library.
#include <criterion/criterion.h>

#include <cstdlib>
#include <fstream>

#include "sim/commands/study/bulk_inline/bulk_inline.h"
#include "sim/engine/timed/pinned.h"
#include "tests/sim/commands/study/gains.h"

namespace zonesim::bulk_inline {
namespace {

// Inlining gains the given percentages.
ByBulk gaining(const std::array<double, 4>& percent) {
  ByBulk times = {};
  for (size_t index = 0; index < times.size(); ++index) {
    times[index].single.inlining = times[index].bulk.inlining = gain_near(percent[index]);
  }
  return times;
}

bool has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

Test(bulk_inline, the_published_figures_hold) {
  cr_assert_eq(overall(judge({gaining({6, 1.5, 0, -1}), gaining({5, 5, 5, 5})})), Outcome::holds);
}

Test(bulk_inline, other_figures_do_not) {
  const std::vector<Finding> findings = judge({gaining({20, -8, 9, -9}), gaining({5, 4, 1, 0})});
  cr_assert_eq(findings[0].outcome, Outcome::conditional);
  cr_assert_str_eq(findings[0].condition.c_str(), "in direction: it is 20%");
  for (const size_t index : {1, 2, 3}) cr_assert_eq(findings[index].outcome, Outcome::fails);
  cr_assert_str_eq(findings[4].condition.c_str(), "for bulks of 8 and 16");

  const std::vector<Finding> flat = judge({gaining({}), gaining({})});
  cr_assert(flat[0].outcome == Outcome::fails && flat[4].outcome == Outcome::fails);
}

Test(bulk_inline, a_wide_interval_is_not_taken_for_noise) {
  Figures figures{gaining({6, 1.5, 0, 0}), gaining({9, 9, 10, 9})};
  cr_assert(verdict(figures).starts_with("Over bulks of 8 to 64, inlining a bulk call gains 6% in "
                                         "1 case and makes no difference in 3 cases;"),
            "%s", verdict(figures).c_str());
  cr_assert(verdict(figures).ends_with("inlining every call gains 9 to 10%."));
  figures.alone[3].bulk.inlining = gain_between(-9, 9);
  cr_assert_eq(overall(judge(figures)), Outcome::inconclusive);
  cr_assert(has(verdict(figures), "an inconclusive result in 1 case"));
}

Test(bulk_inline, the_advice_follows_the_forwarding_loop) {
  Figures figures{gaining({50, 50, 50, 50}), gaining({9, 0, 0, 0})};
  cr_assert(has(conclude(figures), "Neither gain"));
  figures.forwarding[0].single = figures.alone[0].single;
  cr_assert(has(conclude(figures), "worthwhile for single calls"));
  figures.forwarding = figures.alone;
  cr_assert(has(conclude(figures), "even with bulk calls"));
}

Test(bulk_inline, names_a_library_that_does_not_load) {
  std::string directory = std::filesystem::temp_directory_path() / "library-XXXXXX";
  cr_assert_not_null(mkdtemp(directory.data()));
  std::ofstream(directory + "/libuzone.so.1") << "not a library";
  std::string message;
  try {
    load_library(std::vector<std::filesystem::path>{directory});
  } catch (const CannotMeasure& failure) {
    message = failure.what();
  }
  std::filesystem::remove_all(directory);
  cr_assert(has(message, (directory + "/libuzone.so.1").c_str()), "%s", message.c_str());
}

Test(bulk_inline, finds_the_library_of_its_own_build) {
  cr_assert(load_library(library_directories()).path.native().ends_with("zone/c/libuzone.so.1"));
}

}  // namespace
}  // namespace zonesim::bulk_inline
