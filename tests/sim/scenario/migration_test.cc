// What a stored scenario means after a default has changed, or an option has gone.
#include <criterion/criterion.h>

#include "sim/base/error.h"
#include "sim/router/drivers.h"
#include "sim/scenario/options.h"
#include "sim/scenario/stored.h"

using namespace zonesim;

Test(migration, undoes_a_new_default_driver_and_a_whole_pool) {
  Platform later = kDpdk;
  later.default_driver = "ixgbe";
  later.whole_pool = true;
  Scenario scenario;
  scenario.router = {.platform = &later, .given = {.stack = true}};
  set_option(scenario, "limit", "mbuf=9000");
  follow_driver(scenario.router);
  const ZoneSpec pool = zones_of(scenario.router).at(0);
  cr_assert(scenario.router.rx_refill == 64 && scenario.preallocated(pool) == 9000);

  StoredScenario stored = parse_scenario("stack = dpdk\n", "old");
  for (const Migration::Default& old : migrate(stored).defaults) {
    if (old.name != "stack") set_option(scenario, old.name, old.text);
  }
  cr_assert(!has_driver(scenario.router) && scenario.router.rx_refill == 32);
  cr_assert_eq(scenario.preallocated(pool), 0);
}

Test(migration, passes_over_a_retired_option_and_says_where) {
  StoredScenario stored = parse_scenario("cost = trip=80ns\ncpus = 2\n", "old");
  const std::vector<std::string> warnings = migrate(stored).warnings;
  cr_assert(stored.settings.size() == 1 && stored.settings[0].name == "cpus");
  cr_assert_eq(warnings.size(), 1);
  cr_assert(warnings[0].starts_with("old: line 1: passed over --cost trip=80ns: "));
}

Test(migration, refuses_a_format_that_it_does_not_know) {
  for (const char* text : {"format = 99", "format = 0", "format = one"})
    cr_assert_throw(parse_scenario(text, "new"), InputError);
}
