#include <uzone/zone/dpdk/ops_table.h>

#include <dlfcn.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_version.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace uzone::internal::dpdk {
namespace {

constexpr std::string_view kName = "uzone";
constexpr std::string_view kRecordingName = "uzone_record";

constinit rte_mempool_ops our_ops = {};
constinit bool was_asked_to_record = false;

void announce(const std::string& message) { std::fprintf(stderr, "uzone: %s\n", message.c_str()); }

// A release keeps the ABI of the last November's.
constexpr unsigned abi_of(unsigned year, unsigned month) { return month >= 11 ? year + 1 : year; }

// The loader cannot check this, since the driver names no library of DPDK's.
bool suits_this_dpdk() {
  unsigned year = 0;
  unsigned month = 0;
  // Such as "DPDK 22.11.4".
  return std::sscanf(rte_version(), "%*[^0-9]%u.%u", &year, &month) == 2 &&
         abi_of(year, month) == abi_of(RTE_VER_YEAR, RTE_VER_MONTH);
}

// Whether --mbuf-pool-ops-name asks for our ops. Their second name takes no second place: we cut
// it short in the EAL's own copy of the argument.
bool read_choice() {
  char* const choice = const_cast<char*>(rte_eal_mbuf_user_pool_ops());
  if (choice == nullptr) return false;
  was_asked_to_record = choice == kRecordingName;
  if (was_asked_to_record) choice[kName.size()] = '\0';
  return choice == kName;
}

// The others serve the buffer managers of particular chips.
bool runs_anywhere(const rte_mempool_ops& ops) {
  const std::string_view name = ops.name;
  return name.starts_with("ring_") || name.ends_with("stack") || name == "bucket";
}

void take_place(void* /*unused*/) {
  const bool is_chosen = read_choice();
  const std::span table(rte_mempool_ops_table.ops, rte_mempool_ops_table.num_ops);
  if (table.size() < RTE_MEMPOOL_MAX_OPS_IDX) {
    rte_mempool_register_ops(&our_ops);
    return;
  }
  const auto spare = std::find_if_not(table.rbegin(), table.rend(), runs_anywhere);
  if (!is_chosen || spare == table.rend()) {
    return announce(
        "the mempool ops \"uzone\" are missing: DPDK's table of ops is full. Load fewer mempool "
        "drivers, or give --mbuf-pool-ops-name uzone to replace one");
  }
  announce(std::string("DPDK's table of ops is full, so uzone takes the place of \"") +
           spare->name + "\", which no pool of this process can use");
  *spare = our_ops;
}

// The file of the EAL, or nothing if it is linked into the program.
std::string_view shared_eal() {
  Dl_info eal = {};
  if (dladdr(rte_version(), &eal) == 0) return {};  // the text lies in the EAL's data
  const std::string_view file = eal.dli_fname;
  return file.find("librte_eal.so") != std::string_view::npos ? file : "";
}

// The EAL scans its buses once all drivers are loaded, and before any can make a pool. The bus of
// virtual devices, which every build has, lets others join its scan.
bool take_place_at_bus_scan() {
  constexpr const char* kJoin = "rte_vdev_add_custom_scan";
  void* join = dlsym(RTLD_DEFAULT, kJoin);
  if (const std::string_view eal = shared_eal(); join == nullptr && !eal.empty()) {
    const std::string folder(eal.substr(0, eal.rfind('/') + 1));
    const std::string bus =
        "librte_bus_vdev.so." + std::to_string(abi_of(RTE_VER_YEAR, RTE_VER_MONTH));
    // Where it is installed, in a build tree, or wherever the loader finds it.
    for (std::string file : {folder, folder + "../drivers/", std::string()}) {
      file += bus;
      void* const library = join == nullptr ? dlopen(file.c_str(), RTLD_NOW) : nullptr;
      if (library != nullptr) join = dlsym(library, kJoin);
    }
  }
  using Join = int (*)(void (*)(void*), void*);
  return join != nullptr && reinterpret_cast<Join>(join)(take_place, nullptr) == 0;
}

}  // namespace

void offer(const rte_mempool_ops& ops) {
  if (rte_mempool_register_ops == nullptr) return;
  if (!suits_this_dpdk()) {
    return announce(
        std::string("the mempool ops \"uzone\" are missing: the driver was built for "
                    "DPDK " RTE_STR(RTE_VER_YEAR) "." RTE_STR(RTE_VER_MONTH) ", and this is ") +
        rte_version());
  }
  our_ops = ops;
  kName.copy(our_ops.name, kName.size());
  // The EAL measures its clock after the scan.
  const bool is_scan_over = rte_get_tsc_hz() != 0;
  if (!is_scan_over && take_place_at_bus_scan()) return;
  if (!is_scan_over && !shared_eal().empty()) {
    announce(
        "DPDK's librte_bus_vdev is missing, so the mempool drivers that load after uzone move up "
        "by one place. Every process that shares a pool must load this driver too");
  }
  take_place(nullptr);
}

bool must_record() { return was_asked_to_record; }

}  // namespace uzone::internal::dpdk
