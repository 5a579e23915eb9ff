// Each take_ function removes one part of a prefix, or leaves the line as it is and returns false.
#include "sim/input/trace/log_prefix.h"

#include <algorithm>
#include <ctime>
#include <string>

#include "sim/input/trace/numbers.h"

namespace zonesim {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr int64_t kSecond = 1'000'000'000;
constexpr size_t kMaxPartBytes = 48;

std::string_view skip(std::string_view text, std::string_view any_of) {
  return text.substr(std::min(text.find_first_not_of(any_of), text.size()));
}

bool is_made_of(std::string_view text, std::string_view any_of) {
  return !text.empty() && skip(text, any_of).empty();
}

// In the shape, 9 stands for any digit.
bool starts_like(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(),
                    [](char s, char c) { return s == '9' ? c >= '0' && c <= '9' : s == c; });
}

bool read_day(std::string_view text, std::tm& day) {
  const std::string words(text);
  for (const char* format : {"%Y-%m-%dT", "%Y-%m-%d ", "%a %Y-%m-%d ", "%a %b %d ", "%b %d "}) {
    std::tm read = day;
    const char* const end = strptime(words.c_str(), format, &read);
    if (end == nullptr || *end != '\0') continue;
    day = read;
    return true;
  }
  return false;
}

// A day and a time of day. `any_day` lets the day be in a language that is not understood.
bool take_date(std::string_view& line, bool any_day, LogPrefix& prefix) {
  constexpr std::string_view kClock = "99:99:99";
  const size_t colon = line.substr(0, kMaxPartBytes).find(':');
  if (colon == kNowhere || colon < 2 || !starts_like(line.substr(colon - 2), kClock)) return false;
  std::tm date{};
  date.tm_year = 72;  // syslog gives no year; a leap year makes every date valid
  date.tm_mday = 1;
  if (!read_day(line.substr(0, colon - 2), date) && !any_day) return false;
  const auto two_digits = [&](size_t at) { return (line[at] - '0') * 10 + line[at + 1] - '0'; };
  date.tm_hour = two_digits(colon - 2);
  date.tm_min = two_digits(colon + 1);
  date.tm_sec = two_digits(colon + 4);
  line.remove_prefix(colon - 2 + kClock.size());

  int64_t fraction = 0;
  if (starts_like(line, ".9") || starts_like(line, ",9")) {
    const size_t size = line.size() - skip(line.substr(1), kDigits).size();
    fraction = parse_seconds("0" + std::string(line.substr(0, size)), true).value_or(0);
    line.remove_prefix(size);
  }
  if (starts_like(line, "+9999") || starts_like(line, "-9999") || starts_like(line, "+99:99") ||
      starts_like(line, "-99:99")) {
    const int minutes = two_digits(1) * 60 + two_digits(line[3] == ':' ? 4 : 3);
    date.tm_min -= line[0] == '+' ? minutes : -minutes;
  } else if (starts_like(line, " 9999 ") || (line.size() == 5 && starts_like(line, " 9999"))) {
    date.tm_year = two_digits(1) * 100 + two_digits(3) - 1900;
    line.remove_prefix(5);
  }
  line = skip(line, "Z+-:0123456789");
  const int64_t seconds = timegm(&date);
  if (seconds >= 0 && seconds < INT64_MAX / kSecond) prefix.time_ns = seconds * kSecond + fraction;
  prefix.has_date = true;
  return true;
}

bool read_seconds(std::string_view text, LogPrefix& prefix) {
  if (!is_made_of(text, "0123456789.") || text.find('.') == kNowhere) return false;
  prefix.time_ns = parse_seconds(text, false);
  return true;
}

// A time, or the caller that printk adds after one. "[003]" is a tracer's CPU column, and stays.
bool take_brackets(std::string_view& line, LogPrefix& prefix) {
  if (!line.starts_with('[')) return false;
  const size_t end = line.substr(0, kMaxPartBytes).find(']');
  if (end == kNowhere) return false;
  std::string_view inside = skip(line.substr(1, end - 1), " ");
  if (starts_like(inside, "C9") || starts_like(inside, "T9")) {
    if (!is_made_of(inside.substr(1), kDigits)) return false;
    if (inside[0] == 'C') prefix.cpu = inside.substr(1);
  } else if (!read_seconds(inside.substr(0, inside.find(" <")), prefix) &&
             !take_date(inside, true, prefix)) {
    // dmesg -H gives "[Dec25 16:13]" and then "[  +0.500000]", neither of which is a whole time.
    if (!starts_like(inside, "+9") && inside.find(':') == kNowhere) return false;
  }
  line.remove_prefix(end + 1);
  return true;
}

// "<4>" from dmesg -r, or "kern  :warn  : " from dmesg -x.
bool take_level(std::string_view& line) {
  constexpr size_t kDecodedBytes = 14;
  if (line.starts_with("kern  :") && line.size() >= kDecodedBytes) {
    line.remove_prefix(kDecodedBytes);
    return true;
  }
  if (!starts_like(line, "<9") || !skip(line.substr(1), kDigits).starts_with('>')) return false;
  line.remove_prefix(line.find('>') + 1);
  return true;
}

bool take_kmsg_header(std::string_view& line, LogPrefix& prefix) {
  if (!starts_like(line, "9,9")) return false;
  const size_t end = line.substr(0, 2 * kMaxPartBytes).find(';');
  std::string_view time = skip(line.substr(2), kDigits);
  if (end == kNowhere || !time.starts_with(',')) return false;
  time = time.substr(1, time.find(',', 1) - 1);
  const std::optional<uint64_t> microseconds = parse_whole(time);
  if (!microseconds || *microseconds > INT64_MAX / 1000) return false;
  prefix.time_ns = *microseconds * 1000;
  line.remove_prefix(end + 1);
  return true;
}

// "host kernel: ", after a time. The journal's short-unix form gives that as a bare number.
bool take_kernel_tag(std::string_view& line, LogPrefix& prefix) {
  constexpr std::string_view kTag = "kernel: ";
  const size_t at = line.substr(0, 3 * kMaxPartBytes).find(kTag);
  if (at == kNowhere || (at > 0 && line[at - 1] != ' ')) return false;
  if (line.substr(0, at).find(": ") != kNowhere) return false;
  if (at > 0 && !prefix.is_present && !read_seconds(line.substr(0, line.find(' ')), prefix) &&
      !take_date(line, true, prefix)) {
    return false;
  }
  line.remove_prefix(line.find(kTag) + kTag.size());
  return true;
}

}  // namespace

LogPrefix take_log_prefix(std::string_view& line) {
  LogPrefix prefix;
  std::string_view rest = skip(line, " ");
  while (take_level(rest) || take_kmsg_header(rest, prefix) || take_brackets(rest, prefix) ||
         take_date(rest, false, prefix) || take_kernel_tag(rest, prefix)) {
    prefix.is_present = true;
    line = rest = skip(rest, " ");
  }
  return prefix;
}

}  // namespace zonesim
