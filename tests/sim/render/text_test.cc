// The terminal's layout.
#include "sim/render/text.h"

#include <criterion/criterion.h>

#include <algorithm>

using namespace zonesim;

Test(text, aligns_a_table_by_what_is_displayed) {
  const TextTable table{{{"zone", true}, {"peak\nlive"}}, {{"é\n", "5"}, {"mbuf", "12,345"}}};
  const std::string text = render_text({Heading{"Zones"}, table, Paragraph{"End."}});
  cr_assert_str_eq(text.c_str(),
                   "Zones\n"
                   "           peak\n"
                   "  zone     live\n"
                   "  é\\x0a       5\n"
                   "  mbuf   12,345\n"
                   "\n"
                   "End.\n");
}

Test(text, wraps_at_100_columns_and_never_inside_an_option) {
  const std::string filler(93, 'x');
  cr_assert(render_text({Paragraph{filler + " --cpus 4"}}) == filler + " --cpus\n4\n");
  cr_assert(render_text({Words{{filler, "--cpus 4"}}}) == "  " + filler + "\n  --cpus 4\n");
  cr_assert(render_text({Facts{{{"Key", filler + " more"}}}}) ==
            "Key  " + filler + "\n     more\n");
}

Test(text, a_wide_table_continues_below_with_its_first_column) {
  const std::string wide(60, 'x');
  const TextTable table{{{"n", true}, {"a", true}, {"b", true}}, {{"1", wide, wide}}};
  cr_assert(render_text({table}) == "  n  a\n  1  " + wide + "\n\n  n  b\n  1  " + wide + "\n");
}

// A heading, the titles and 40 rows, then the line that tells of the others, a blank and the end.
Test(screen, a_long_table_gives_way_to_what_follows_it) {
  const TextTable table{{{"n"}}, std::vector<std::vector<std::string>>(100, {"1"})};
  const std::string text = render_screen({Heading{"Rows"}, table, Paragraph{"End."}});
  cr_assert_eq(std::ranges::count(text, '\n'), 45);
  cr_assert(text.ends_with("  1\n  and 60 more rows, which --verbose shows\n\nEnd.\n"));
}

Test(screen, a_setting_is_shown_whole_or_not_at_all) {
  const Words long_one{std::vector<std::string>(50, std::string(90, 'x'))};
  cr_assert(render_screen({Paragraph{"Start."}, Heading{"Paste"}, long_one}) ==
            "Start.\n\n--verbose shows the rest.\n");
}
