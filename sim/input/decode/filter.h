// Keeps the frames that a tcpdump expression matches.
#pragma once

#include <memory>
#include <string>

#include "sim/input/pcap/frame.h"

namespace zonesim {

class FrameFilter {
 public:
  virtual ~FrameFilter() = default;
  virtual bool keeps(const CapturedFrame& frame) = 0;
  // Throws UsageError if the expression applied to none of the link types.
  virtual void finish() const = 0;
  // Adds what was left out, and warnings.
  virtual void report(InputSummary& summary) const = 0;
};

// `option` is the flag's name, for messages.
std::unique_ptr<FrameFilter> make_filter(std::string option, std::string expression);

// Throws UsageError unless the expression means something on some usual link type.
void validate_filter(const char* option, const std::string& expression);

// Reading throws UsageError at the end, if the expression applied to none of the link types.
std::unique_ptr<FrameSource> filter_frames(std::unique_ptr<FrameSource> frames,
                                           std::string expression);

}  // namespace zonesim
