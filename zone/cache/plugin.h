// Policies written against <uzone/policy.h>. One that is added stays until the process ends.
#pragma once

#include <uzone/zone/cache/policy_info.h>

#include <atomic>
#include <string>
#include <vector>

struct uzone_miss;
struct uzone_policy;

namespace uzone::internal {

// Who reports that a plug-in has misbehaved during a miss: the library on standard error, or the
// caller by asking fault().
enum class Reporter : uint8_t { standard_error, caller };

struct Plugin {
  using Decide = size_t (*)(const uzone_miss* miss);

  // Records what the plug-in did wrong; only the first fault is kept. This runs inside a miss, so
  // it neither waits nor allocates.
  void note_fault(const char* cause) const;
  // The plug-in's origin and its first fault. Empty if it has behaved.
  std::string fault() const;

  std::string name;
  std::string origin;  // its file, or its name if it is linked in
  size_t state_size = 0;
  Decide refill = nullptr;
  Decide flush = nullptr;
  Reporter reporter = Reporter::standard_error;
  PolicyInfo info = {};
  const Plugin* older = nullptr;

  mutable std::atomic<bool> claimed = false;  // by the thread that writes first_cause
  mutable std::atomic<bool> broken = false;
  mutable char first_cause[160] = {};
};

// Adding the same policy again changes nothing. Both throw std::invalid_argument, which names the
// file and the cause.
const Plugin& add_plugin(const uzone_policy* definition, const std::string& file = {},
                         Reporter reporter = Reporter::standard_error);
const Plugin& load_plugin(const std::string& file, Reporter reporter = Reporter::standard_error);

// Oldest first.
std::vector<const Plugin*> plugins();

// The origin of the plug-in whose code this thread is running, or null. Safe in a signal handler.
const char* plugin_at_work();

// Marks the thread as running a plug-in's code.
class InPlugin {
 public:
  explicit InPlugin(const std::string& origin);
  InPlugin(const InPlugin&) = delete;
  InPlugin& operator=(const InPlugin&) = delete;
  ~InPlugin();
};

}  // namespace uzone::internal
