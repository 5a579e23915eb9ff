// One line of what `perf script`, ftrace or `trace-cmd report` prints.
//
//   perf       kworker/u8:2   171 [003]  55.628529: kmem:kmem_cache_free: call_site=... ptr=0x...
//   ftrace     kworker/u8:2-171 (  171) [003] d.s1.  55.628529: kmem_cache_free: call_site=...
//   latency    kworker/-171    3d.s1.  1042us+: kmem_cache_free: call_site=...
//   dmesg      [   55.628529] kmem_cache_free: call_site=...
//
// Any of these may follow a log's prefix. A command's name may hold anything, so the columns are
// read backwards from the event's name.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/input/trace/log_prefix.h"

namespace zonesim {

// The texts of an event's columns and fields, each empty if the line lacks it.
struct KernelEvent {
  bool is_free = false;
  bool is_from_perf = false;
  LogPrefix log;
  std::string_view cpu;
  std::string_view time;  // seconds if it has a point, else ticks or microseconds
  bool time_is_microseconds = false;
  std::string_view call_site;
  std::string_view ptr;
  std::string_view name;
  std::string_view bytes_req;
  std::string_view bytes_alloc;
  std::string_view gfp_flags;
};

// Empty unless the line is a kmem_cache_alloc, kmem_cache_alloc_node or kmem_cache_free.
std::optional<KernelEvent> split_kernel_event(std::string_view line);

// If the line reports a gap in the trace: the events lost, or 0 if it does not say.
std::optional<uint64_t> lost_events(std::string_view line);

// From ftrace's header: the events that its ring overwrote. 0 for any other line.
uint64_t overwritten_events(std::string_view line);

// Whether only a kernel tracer would have written the line, whatever its event.
bool is_kernel_trace_line(std::string_view line);

}  // namespace zonesim
