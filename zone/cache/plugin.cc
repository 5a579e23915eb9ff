// Checks a plug-in's definition, lists it, and runs it on a miss.
#include <uzone/zone/cache/plugin.h>

#include <uzone/policy.h>
#include <uzone/zone/cache/policies/levels.h>
#include <uzone/zone/cache/policy_list.h>

#include <uzone/zone/cache/no_cancellation.h>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace uzone::internal {
namespace {

constexpr size_t kLongestName = 32;

// The list only grows and has no lock, so the child of a fork can use it.
std::atomic<const Plugin*> newest = nullptr;
thread_local const char* at_work = nullptr;

// Runs a plug-in on a miss. If it returns an impossible level or overruns its state, this cache
// stops calling it, and refills and flushes to half its capacity from then on.
class PluginPolicy final : public Policy {
 public:
  static constexpr PolicyTraits kTraits{.name = "plug-in", .size_counts_slot = true};
  static constexpr size_t bucket_items(size_t size) { return size; }

  bool alloc(Miss& miss, std::span<void*> out) override {
    const size_t cached = miss.front.size() + (miss.call_size() - out.size());
    return miss.refill(out, 0, ask(miss, &Plugin::refill, "refill", cached));
  }

  void free(Miss& miss, std::span<void* const> items) override {
    const size_t cached = miss.front.size() - (miss.call_size() - items.size());
    flush_to(miss, items, ask(miss, &Plugin::flush, "flush", cached));
  }

 private:
  // This pattern is placed just after the plug-in's state, to detect a write beyond it.
  static constexpr auto kGuard = [] {
    std::array<unsigned char, 64> bytes{};
    bytes.fill(0xa5);
    return bytes;
  }();

  size_t ask(Miss& miss, Plugin::Decide Plugin::* decide, const char* function, size_t cached) {
    const Plugin& plugin = *miss.geometry().plugin;
    const size_t capacity = miss.geometry().own_capacity();
    if (retired_) return capacity / 2;
    unsigned char* const guard = state_.data() + plugin.state_size;
    std::memcpy(guard, kGuard.data(), kGuard.size());
    uzone_miss call{capacity, cached, miss.call_size(), state_.data()};
    size_t level = 0;
    {
      const InPlugin running(plugin.origin);
      level = (plugin.*decide)(&call);
    }
    const bool overran = std::memcmp(guard, kGuard.data(), kGuard.size()) != 0;
    if (level <= capacity && !overran) [[likely]] {
      return level;
    }
    char cause[sizeof plugin.first_cause];
    if (overran) {
      std::snprintf(cause, sizeof cause, "%s wrote beyond its state_size of %zu bytes", function,
                    plugin.state_size);
    } else {
      std::snprintf(cause, sizeof cause, "%s returned %zd: expected 0 to the capacity, %zu",
                    function, static_cast<std::ptrdiff_t>(level), capacity);
    }
    plugin.note_fault(cause);
    retired_ = true;
    return capacity / 2;
  }

  bool retired_ = false;
  alignas(std::max_align_t) std::array<unsigned char, UZONE_POLICY_MAX_STATE + 64> state_ = {};
};

bool is_good_name(const char* name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const std::string_view text(name, strnlen(name, kLongestName + 1));
  return is_letter(*name) && text.size() <= kLongestName && std::ranges::all_of(text, [&](char c) {
           return is_letter(c) || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
         });
}

std::string what_is_wrong(const uzone_policy* policy) {
  if (policy == nullptr) return "the policy is a null pointer";
  if (policy->version != UZONE_POLICY_VERSION) {
    return "version is " + std::to_string(policy->version) + ", and this release takes " +
           std::to_string(UZONE_POLICY_VERSION) +
           ": set it to UZONE_POLICY_VERSION, and build with this release's <uzone/policy.h>";
  }
  if (policy->name == nullptr) return "name is a null pointer";
  if (!is_good_name(policy->name))
    return "name must be a letter, then up to 31 letters, digits, '-', '_' or '.'";
  if (policy->refill == nullptr) return "refill is a null pointer";
  if (policy->flush == nullptr) return "flush is a null pointer";
  if (policy->state_size > UZONE_POLICY_MAX_STATE) {
    return "state_size " + std::to_string(policy->state_size) + " is over " +
           std::to_string(UZONE_POLICY_MAX_STATE) + " bytes";
  }
  for (const PolicyInfo& info : known_policies()) {
    if (info.traits.name == policy->name)
      return "the name '" + std::string(policy->name) + "' is that of a built-in policy";
  }
  return {};
}

}  // namespace

void Plugin::note_fault(const char* cause) const {
  if (claimed.exchange(true)) return;
  std::snprintf(first_cause, sizeof first_cause, "%s", cause);
  broken.store(true);
  if (reporter != Reporter::standard_error) return;
  const NoCancellation guard;
  std::fprintf(stderr, "uzone: policy %s: %s. Such a cache goes on at half its capacity.\n",
               name.c_str(), cause);
}

std::string Plugin::fault() const { return broken.load() ? origin + ": " + first_cause : ""; }

const Plugin& add_plugin(const uzone_policy* definition, const std::string& file,
                         Reporter reporter) {
  const auto refuse = [&](const std::string& cause) {
    throw std::invalid_argument(file.empty() ? cause : file + ": " + cause);
  };
  if (const std::string cause = what_is_wrong(definition); !cause.empty()) refuse(cause);

  auto plugin = std::make_unique<Plugin>();
  plugin->name = definition->name;
  plugin->origin = file.empty() ? "policy " + plugin->name : file;
  plugin->state_size = definition->state_size;
  plugin->refill = definition->refill;
  plugin->flush = definition->flush;
  plugin->reporter = reporter;
  plugin->info = info_of<PluginPolicy>(plugin->name);
  plugin->info.rule = plugin->name;
  plugin->info.plugin = plugin.get();

  plugin->older = newest.load();
  do {
    for (const Plugin* other = plugin->older; other != nullptr; other = other->older) {
      if (other->name != plugin->name) continue;
      if (other->refill == plugin->refill && other->flush == plugin->flush &&
          other->state_size == plugin->state_size) {
        return *other;
      }
      refuse("the name '" + plugin->name + "' is already taken by " + other->origin);
    }
  } while (!newest.compare_exchange_weak(plugin->older, plugin.get()));
  return *plugin.release();
}

std::vector<const Plugin*> plugins() {
  std::vector<const Plugin*> all;
  for (const Plugin* plugin = newest.load(); plugin != nullptr; plugin = plugin->older)
    all.push_back(plugin);
  std::reverse(all.begin(), all.end());
  return all;
}

const char* plugin_at_work() { return at_work; }

InPlugin::InPlugin(const std::string& origin) { at_work = origin.c_str(); }
InPlugin::~InPlugin() { at_work = nullptr; }

}  // namespace uzone::internal
