// Finds the columns and fields of a kernel tracer's line. Their values are judged by the caller.
#include "sim/input/trace/kernel_line.h"

#include <algorithm>
#include <utility>

#include "sim/input/trace/numbers.h"

namespace zonesim {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }
bool is_not_blank(char c) { return !is_blank(c); }
bool is_number(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

std::string_view take_front(std::string_view& text, auto belongs) {
  size_t size = 0;
  while (size < text.size() && belongs(text[size])) ++size;
  return std::exchange(text, text.substr(size)).substr(0, size);
}

std::string_view take_back(std::string_view& text, auto belongs) {
  size_t kept = text.size();
  while (kept > 0 && belongs(text[kept - 1])) --kept;
  return std::exchange(text, text.substr(0, kept)).substr(kept);
}

bool drop_front(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool drop_back(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::string_view take_last_word(std::string_view& text) {
  take_back(text, is_blank);
  return take_back(text, is_not_blank);
}

// "[003]", perhaps followed by flags; or the latency format's "3d.s1.".
std::string_view find_cpu(std::string_view columns) {
  const std::string_view last = take_last_word(columns);
  for (std::string_view word : {last, take_last_word(columns)}) {
    if (drop_front(word, "[") && drop_back(word, "]") && is_number(word)) return word;
  }
  constexpr size_t kFewestFlags = 4;
  std::string_view flags = last;
  const std::string_view cpu = take_front(flags, is_digit);
  const bool are_flags = flags.size() >= kFewestFlags && flags.find_first_of(".dDXb") == 0 &&
                         !is_digit(flags[1]);  // or it is a number of seconds
  return are_flags ? cpu : std::string_view();
}

// Reads what precedes an event's name. False if that is another event, which only quotes ours.
bool split_columns(std::string_view columns, KernelEvent& event) {
  take_back(columns, is_blank);
  std::string_view before_period = columns;  // perf may print the sample's period here
  if (is_number(take_last_word(before_period))) {
    take_back(before_period, is_blank);
    if (before_period.ends_with(':')) columns = before_period;
  }
  if (drop_back(columns, ":")) {
    std::string_view latency = columns;
    take_back(latency, [](char c) { return std::string_view(" +!#*@$").find(c) != kNowhere; });
    event.time_is_microseconds = drop_back(latency, "us");
    if (event.time_is_microseconds) columns = latency;
    event.time = take_back(columns, [](char c) { return is_digit(c) || c == '.'; });
    if (event.time.empty()) return false;
    if (!columns.empty() && !is_blank(columns.back()) && columns.back() != ']') return false;
  } else if (columns.find(": ") != kNowhere && !columns.ends_with(']')) {
    return false;
  }
  event.cpu = find_cpu(columns);
  return true;
}

void split_fields(std::string_view fields, KernelEvent& event) {
  while (!fields.empty()) {
    take_front(fields, is_blank);
    std::string_view word = take_front(fields, is_not_blank);
    if (drop_front(word, "ptr=")) {
      event.ptr = word;
      if (word.empty()) {  // the kernel pads "(null)" and "(ptrval)" to a pointer's width
        take_front(fields, is_blank);
        if (fields.starts_with('(')) event.ptr = take_front(fields, is_not_blank);
      }
    } else if (drop_front(word, "call_site=")) {
      event.call_site = word;
    } else if (drop_front(word, "name=")) {
      event.name = word;
    } else if (drop_front(word, "bytes_req=")) {
      event.bytes_req = word;
    } else if (drop_front(word, "bytes_alloc=")) {
      event.bytes_alloc = word;
    } else if (drop_front(word, "gfp_flags=")) {
      event.gfp_flags = word;
    }
  }
}

uint64_t take_count(std::string_view& text) {
  take_front(text, is_blank);
  return parse_whole(take_front(text, is_digit)).value_or(0);
}

}  // namespace

std::optional<KernelEvent> split_kernel_event(std::string_view line) {
  constexpr std::string_view kStem = "kmem_cache_";
  constexpr size_t kMaxColumnsBytes = 512;
  if (line.starts_with('#')) return std::nullopt;
  const LogPrefix log = take_log_prefix(line);
  for (size_t at = line.find(kStem); at < kMaxColumnsBytes; at = line.find(kStem, at + 1)) {
    KernelEvent event;
    event.log = log;
    std::string_view fields = line.substr(at + kStem.size());
    event.is_free = drop_front(fields, "free:");
    if (!event.is_free && !drop_front(fields, "alloc:") && !drop_front(fields, "alloc_node:")) {
      continue;
    }
    std::string_view columns = line.substr(0, at);
    event.is_from_perf = drop_back(columns, "kmem:");
    if (!columns.empty() && !is_blank(columns.back())) continue;
    if (!split_columns(columns, event)) continue;
    if (event.cpu.empty()) event.cpu = log.cpu;
    split_fields(fields, event);
    return event;
  }
  return std::nullopt;
}

std::optional<uint64_t> lost_events(std::string_view line) {
  // "** 17 printk messages dropped **" from the kernel, "Missed 17 kernel messages" from journald.
  for (const std::string_view words : {" printk messages dropped", " kernel messages"}) {
    std::string_view before = line.substr(0, line.find(words));
    if (before.size() == line.size()) continue;
    if (const auto count = parse_whole(take_last_word(before))) return count;
  }
  constexpr std::string_view kPerf = "PERF_RECORD_LOST lost";
  if (const size_t at = line.find(kPerf); at != kNowhere) {
    line.remove_prefix(at + kPerf.size());
    return take_count(line);
  }
  // "CPU:2 [LOST 17 EVENTS]" from the kernel, "CPU:2 [17 EVENTS DROPPED]" from trace-cmd.
  const size_t at = line.find("CPU:");
  if (at == kNowhere || line.find("EVENTS", at) == kNowhere) return std::nullopt;
  line.remove_prefix(at + 4);
  take_count(line);
  if (!drop_front(line, " [")) return std::nullopt;
  drop_front(line, "LOST");
  return take_count(line);
}

uint64_t overwritten_events(std::string_view line) {
  if (!drop_front(line, "# entries-in-buffer/entries-written:")) return 0;
  const uint64_t kept = take_count(line);
  drop_front(line, "/");
  const uint64_t written = take_count(line);
  return written > kept ? written - kept : 0;
}

bool is_kernel_trace_line(std::string_view line) {
  if (split_kernel_event(line)) return true;
  constexpr size_t kMaxColumnsBytes = 128;
  for (size_t at = line.find(": "); at < kMaxColumnsBytes; at = line.find(": ", at + 1)) {
    KernelEvent event;
    if (split_columns(line.substr(0, at + 1), event) && !event.cpu.empty()) return true;
  }
  return false;
}

}  // namespace zonesim
