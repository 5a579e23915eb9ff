// Each driver's stack and sizes. rx_ring.h and driver_tx_rings.h act on its habit.
#include "sim/router/drivers.h"

#include <algorithm>
#include <array>
#include <string>

#include "sim/base/error.h"

namespace zonesim {
namespace {

// In the order of the enumerators.
constexpr std::array kDrivers = {DriverInfo{Driver::ixgbe, "ixgbe", Stack::dpdk, Habit::intel},
                                 DriverInfo{Driver::i40e, "i40e", Stack::dpdk, Habit::intel},
                                 DriverInfo{Driver::ice, "ice", Stack::dpdk, Habit::intel},
                                 DriverInfo{Driver::mlx5, "mlx5", Stack::dpdk, Habit::mlx5},
                                 DriverInfo{Driver::virtio, "virtio", Stack::dpdk, Habit::virtio},
                                 DriverInfo{Driver::iflib, "iflib", Stack::netgraph, Habit::iflib}};

constexpr uint32_t kVectorRefill = 64;
constexpr uint32_t kTxThreshold = 32;       // the default of all of them
constexpr uint32_t kIflibSoftQueue = 2048;  // its mp_ring

const DriverInfo& info_of(Driver driver) { return kDrivers.at(static_cast<size_t>(driver) - 1); }

uint32_t own_rx_refill(const RouterOptions& options) {
  switch (habit_of(options)) {
    case Habit::prompt:
      return RouterOptions().rx_refill;
    case Habit::intel:
      return std::clamp(options.rx_ring / 2, 1U, kVectorRefill);
    case Habit::mlx5:
      return std::clamp(options.rx_ring / 4, 1U, kVectorRefill);
    default:
      return 1;
  }
}

uint32_t own_tx_free(const RouterOptions& options) {
  if (options.driver == Driver::none) return RouterOptions().tx_free;
  return std::clamp(options.tx_ring / 2, 1U, kTxThreshold);
}

}  // namespace

std::span<const DriverInfo> drivers() { return kDrivers; }

std::string_view name_of(Driver driver) {
  return driver == Driver::none ? "none" : info_of(driver).name;
}

Habit habit_of(const RouterOptions& options) {
  if (options.driver == Driver::none) return Habit::prompt;
  return options.stack == Stack::netgraph ? Habit::iflib : info_of(options.driver).habit;
}

void follow_driver(RouterOptions& options) {
  if (!options.given.stack) {
    options.stack =
        options.driver == Driver::none ? RouterOptions().stack : info_of(options.driver).stack;
  }
  if (!options.given.rx_refill) options.rx_refill = own_rx_refill(options);
  if (!options.given.tx_free) options.tx_free = own_tx_free(options);
}

RouterOptions with_driver(RouterOptions options, Driver driver) {
  if (driver == options.driver) return options;
  options.given.stack |= driver == Driver::none;
  options.given.rx_refill = options.rx_refill != own_rx_refill(options);
  options.given.tx_free = options.tx_free != own_tx_free(options);
  options.driver = driver;
  follow_driver(options);
  return options;
}

void check_driver(const RouterOptions& options) {
  if (options.driver == Driver::none) return;
  const DriverInfo& info = info_of(options.driver);
  if (info.stack == options.stack || info.habit == Habit::intel) return;
  const std::string name(info.name);
  if (options.stack == Stack::dpdk) {
    throw OptionError("driver", name +
                                    " is part of FreeBSD, and --stack is dpdk; give --stack "
                                    "netgraph, or name the NIC's DPDK driver");
  }
  throw OptionError("driver", name +
                                  " is modelled only as DPDK drives it, and --stack is netgraph; "
                                  "give --stack dpdk, or --driver none");
}

uint32_t tx_ring_capacity(const RouterOptions& options) {
  switch (habit_of(options)) {
    case Habit::intel:  // one descriptor always stays empty
      return std::max(options.tx_ring - 1, 1U);
    case Habit::iflib:
      return options.tx_ring + kIflibSoftQueue;
    default:
      return options.tx_ring;
  }
}

uint32_t tx_ring_keeps(const RouterOptions& options) {
  const uint32_t capacity = tx_ring_capacity(options);
  switch (habit_of(options)) {
    case Habit::prompt:
      return options.tx_free - 1;
    case Habit::mlx5:  // the last burst waits for the next
      return std::min(options.tx_free - 1 + options.burst, capacity);
    case Habit::iflib:
      return std::min(options.tx_free + options.burst, capacity);
    default:
      return capacity;
  }
}

}  // namespace zonesim
