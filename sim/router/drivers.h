// The NIC drivers whose ring habits the model has. docs/reference/router.md names the source of
// each.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sim/router/options.h"

namespace zonesim {

// A *habit* is a way of refilling RX rings and freeing TX rings. Several drivers may share one.
// `prompt` is the model's own, used when no driver is named.
enum class Habit : uint8_t { prompt, intel, mlx5, virtio, iflib };

struct DriverInfo {
  Driver driver;
  std::string_view name;
  Stack stack;
  Habit habit;  // on that stack
};

// All but Driver::none.
std::span<const DriverInfo> drivers();
std::string_view name_of(Driver driver);

// On FreeBSD, Intel's NICs are driven by iflib.
Habit habit_of(const RouterOptions& options);

// Sets the stack, the refill's size and the TX batch to the driver's, unless they are `given`.
void follow_driver(RouterOptions& options);

// The same router with another driver, as --driver gives it. A size that equals the present
// driver's default does not count as given, so a saved scenario behaves as its command line did.
RouterOptions with_driver(RouterOptions options, Driver driver);

// Throws a UsageError unless the model has the driver on the stack.
void check_driver(const RouterOptions& options);

// The most buffers that one TX ring holds, with any queue that its driver keeps in front of it.
uint32_t tx_ring_capacity(const RouterOptions& options);

// The most that one TX ring keeps after their frames have left, while its wire keeps up.
uint32_t tx_ring_keeps(const RouterOptions& options);

}  // namespace zonesim
