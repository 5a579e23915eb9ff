// The terminal's layout.
#include "sim/render/text.h"

#include <criterion/criterion.h>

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
