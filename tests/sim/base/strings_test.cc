// Taking text apart.
#include "sim/base/strings.h"

#include <criterion/criterion.h>

#include <cstdint>

using namespace zonesim;

Test(strings, split_keeps_empty_parts) {
  using Parts = std::vector<std::string_view>;
  cr_assert(strings::split("", ',') == Parts({""}));
  cr_assert(strings::split(",a,,b,", ',') == Parts({"", "a", "", "b", ""}));
}

Test(strings, lines_end_in_any_way) {
  std::string_view text = "a\r\nb\r\rc\nd";
  for (const char* line : {"a", "b", "", "c", "d"}) cr_assert(strings::take_line(text) == line);
  cr_assert(text.empty());
}

Test(strings, a_number_is_the_whole_text_and_fits) {
  cr_assert(strings::to_number<uint8_t>("ff", 16) == 255);
  for (const char* text : {"", "256", "1 ", " 1", "-1", "1x"})
    cr_assert(!strings::to_number<uint8_t>(text), "%s", text);
}

Test(strings, only_letters_have_a_case) {
  cr_assert(strings::equal_ignoring_case("Mbuf_Pool", "mBUF_pOOL"));
  cr_assert(!strings::equal_ignoring_case("[", "{") && !strings::equal_ignoring_case("a", "ab"));
}
