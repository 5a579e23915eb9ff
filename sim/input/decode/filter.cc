// Compiles the expression with libpcap, once for each link type met.
#include "sim/input/decode/filter.h"

#include <fmt/core.h>
#include <pcap/pcap.h>

#include <cstdio>
#include <map>
#include <new>
#include <utility>

#include "sim/base/error.h"
#include "sim/input/decode/decode.h"
#include "sim/input/decode/tunnel_formats.h"
#include "sim/input/io/bytes.h"

namespace zonesim {
namespace {

constexpr uint16_t kLoopback = 0, kCookedV2 = 276;

class Program {
 public:
  // libpcap is shown an empty file of the link type, so that the expression means what it does to
  // `tcpdump -r`. On a handle with no file, it would mean what it does on this host's interfaces.
  Program(const std::string& expression, uint16_t link_type, bool big_endian) {
    constexpr uint16_t kOpenBsdRawIp = 14;
    if (link_type == kOpenBsdRawIp) link_type = kRawIpLink;
    std::vector<uint8_t> header;
    const auto put = [&](uint64_t value, int bytes) {
      for (int i = 0; i < bytes; ++i)
        header.push_back(value >> 8 * (big_endian ? bytes - 1 - i : i));
    };
    put(0xa1b2c3d4, 4);
    put(2, 2);  // the version
    put(4, 2);
    put(0, 8);
    put(UINT16_MAX, 4);  // the snap length
    put(link_type, 4);
    std::FILE* const file = fmemopen(header.data(), header.size(), "r");
    if (file == nullptr) throw std::bad_alloc();
    char message[PCAP_ERRBUF_SIZE] = "";
    pcap_t* const handle = pcap_fopen_offline(file, message);
    if (handle == nullptr) {
      std::fclose(file);
      error_ = message;
      return;
    }
    // As in tcpdump, the netmask is 0. Unoptimised, "matches nothing" is not an error.
    if (pcap_compile(handle, &code_, expression.c_str(), /*optimize=*/0, 0) != 0) {
      error_ = pcap_geterr(handle);
    }
    pcap_close(handle);
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { pcap_freecode(&code_); }

  const std::string& error() const { return error_; }

  bool matches(const CapturedFrame& frame) const {
    const pcap_pkthdr header{.ts = {}, .caplen = frame.captured_length, .len = frame.wire_length};
    return error_.empty() && pcap_offline_filter(&code_, &header, frame.data) != 0;
  }

 private:
  bpf_program code_{};
  std::string error_;
};

// Whether the frame is VLAN, MPLS or PPPoE. A tcpdump expression looks inside these only after
// `vlan`, `mpls` or `pppoes`.
bool is_wrapped(const CapturedFrame& frame) {
  if (frame.link_type != kEthernetLink || frame.captured_length < 14) return false;
  const uint16_t type = big16(frame.data + 12);
  return type == 0x8864 || type == 0x8100 || type == 0x88a8 || type == 0x9100 || type == 0x8847;
}

using Programs = std::map<std::pair<uint16_t, bool>, Program>;  // by link type and byte order

class CompiledFilter final : public FrameFilter {
 public:
  CompiledFilter(std::string option, std::string expression)
      : option_(std::move(option)), expression_(std::move(expression)) {}

  bool keeps(const CapturedFrame& frame) override {
    const bool matches = program_for(frame).matches(frame);
    ++(matches ? kept_ : filtered_);
    (matches ? wrapped_kept_ : wrapped_filtered_) += is_wrapped(frame) ? 1 : 0;
    if (kept_ == 0 && !passed_tunnel_) passed_tunnel_ = may_be_tunnel(decode(frame));
    return matches;
  }

  void finish() const override {
    if (!applied_ && !programs_.empty()) throw UsageError(misfit(*programs_.begin()));
  }

  void report(InputSummary& summary) const override {
    summary.traffic.filtered += filtered_;
    for (const auto& entry : programs_) {
      if (entry.second.error().empty()) continue;
      summary.warnings.push_back(misfit(entry) + "; those frames are left out");
    }
    if (wrapped_kept_ == 0 && wrapped_filtered_ > 0) {
      summary.warnings.push_back(fmt::format(
          "--{} matched none of the {} frames in PPPoE, a VLAN or MPLS; to look inside them, "
          "name each layer first, as in 'vlan and pppoes and tcp'",
          option_, wrapped_filtered_));
    }
    if (kept_ == 0 && passed_tunnel_ && option_ == "filter") {
      summary.warnings.emplace_back(
          "--filter sees the outer headers of a mirror or tunnel; --inner-filter looks inside");
    }
  }

 private:
  std::string misfit(const Programs::value_type& entry) const {
    return fmt::format("--{} does not apply to {}: {}", option_, link_type_name(entry.first.first),
                       entry.second.error());
  }

  const Program& program_for(const CapturedFrame& frame) {
    // A loopback frame starts with a small number in the order of the host that captured it.
    const bool big_endian =
        frame.link_type == kLoopback && frame.captured_length > 0 && frame.data[0] == 0;
    const Program& program =
        programs_
            .try_emplace({frame.link_type, big_endian}, expression_, frame.link_type, big_endian)
            .first->second;
    applied_ |= program.error().empty();
    return program;
  }

  std::string option_;
  std::string expression_;
  Programs programs_;
  uint64_t kept_ = 0;
  uint64_t filtered_ = 0;
  uint64_t wrapped_kept_ = 0;
  uint64_t wrapped_filtered_ = 0;
  bool applied_ = false;
  bool passed_tunnel_ = false;
};

class FilteredFrames final : public FrameSource {
 public:
  FilteredFrames(std::unique_ptr<FrameSource> frames, std::string expression)
      : frames_(std::move(frames)), filter_("filter", std::move(expression)) {}

  std::span<const CapturedFrame> next() override {
    kept_.clear();
    while (kept_.empty()) {
      const std::span<const CapturedFrame> frames = frames_->next();
      if (frames.empty()) {
        filter_.finish();
        break;
      }
      for (const CapturedFrame& frame : frames) {
        if (filter_.keeps(frame)) kept_.push_back(frame);
      }
    }
    return kept_;
  }

  bool has_several_interfaces() const override { return frames_->has_several_interfaces(); }

  void report(InputSummary& summary) const override {
    frames_->report(summary);
    filter_.report(summary);
  }

 private:
  std::unique_ptr<FrameSource> frames_;
  CompiledFilter filter_;
  std::vector<CapturedFrame> kept_;
};

}  // namespace

std::unique_ptr<FrameFilter> make_filter(std::string option, std::string expression) {
  return std::make_unique<CompiledFilter>(std::move(option), std::move(expression));
}

void validate_filter(const char* option, const std::string& expression) {
  std::string error;
  for (const uint16_t link_type : {kEthernetLink, kCookedV2, kPppLink}) {
    const Program program(expression, link_type, false);
    if (program.error().empty()) return;
    if (error.empty()) error = program.error();
  }
  throw OptionError(
      option,
      fmt::format("expected a tcpdump expression such as 'pppoes and tcp port 443', got '{}': {}",
                  expression, error));
}

std::unique_ptr<FrameSource> filter_frames(std::unique_ptr<FrameSource> frames,
                                           std::string expression) {
  return std::make_unique<FilteredFrames>(std::move(frames), std::move(expression));
}

}  // namespace zonesim
