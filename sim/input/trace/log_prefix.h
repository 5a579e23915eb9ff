// What dmesg, syslog and the journal put before a message.
//
//   dmesg      <4>[  500.250000][    C3] message
//   dmesg -T   [Fri Dec 25 16:13:37 2026] message
//   syslog     Dec 25 16:13:37 host kernel: [  500.250000] message
//   journal    2026-12-25T16:13:37.250000+0100 host kernel: message
//   /dev/kmsg  4,1207,500250000,-;message
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace zonesim {

struct LogPrefix {
  bool is_present = false;
  bool has_date = false;
  std::optional<int64_t> time_ns;  // the kernel's own clock if the line has it, else the date's
  std::string_view cpu;            // printk names it for a message from an interrupt
};

// Removes the prefix from the line. A syslog tag is removed only if it is "kernel:".
LogPrefix take_log_prefix(std::string_view& line);

}  // namespace zonesim
