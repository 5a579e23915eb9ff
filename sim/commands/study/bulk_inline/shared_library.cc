// Finds and loads libuzone.so.1.
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "sim/commands/study/bulk_inline/bulk_inline.h"
#include "sim/engine/timed/pinned.h"

namespace zonesim::bulk_inline {
namespace {

using std::filesystem::path;

constexpr const char* kName = "libuzone.so.1";

// A copy that is there but does not load is an error: another one may be of another version.
void* open_library(std::span<const path> directories, path& found) {
  std::string searched;
  for (const path& directory : directories) {
    found = directory / kName;
    std::error_code ignored;
    if (exists(found, ignored)) {
      if (void* const library = dlopen(found.c_str(), RTLD_NOW)) return library;
      throw CannotMeasure(fmt::format("the shared library cannot be loaded: {}", dlerror()));
    }
    searched += directory.string() + ", ";
  }
  found = kName;
  if (void* const library = dlopen(kName, RTLD_NOW)) return library;
  throw CannotMeasure(
      fmt::format("{} is needed, and none could be loaded from {}the system's library path ({}); "
                  "name its directory in LD_LIBRARY_PATH",
                  kName, searched.empty() ? "" : searched + "or ", dlerror()));
}

}  // namespace

std::vector<path> library_directories() {
  std::vector<path> directories;
  std::error_code error;
  const path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) {
    const path beside = program.parent_path();
    directories.push_back(beside.parent_path() / "lib");
    if (beside.native().ends_with("/bin/sim/cli")) {
      directories.push_back(beside.parent_path().parent_path() / "zone/c");
    }
    directories.emplace_back(program.native() + ".runfiles/uzone/zone/c");
  }
  if (const char* const runfiles = std::getenv("RUNFILES_DIR")) {
    directories.push_back(path(runfiles) / "uzone/zone/c");
  }
  return directories;
}

SharedLibrary load_library(std::span<const path> directories) {
  SharedLibrary library{};
  void* const handle = open_library(directories, library.path);
  const auto bind = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function == nullptr) {
      throw CannotMeasure(fmt::format("{} has no {}", library.path.string(), name));
    }
  };
  bind(library.create, "uzone_create_sized");
  bind(library.last_error, "uzone_last_error");
  bind(library.destroy, "uzone_destroy");
  bind(library.alloc, "uzone_alloc");
  bind(library.free, "uzone_free");
  bind(library.alloc_bulk, "uzone_alloc_bulk");
  bind(library.free_bulk, "uzone_free_bulk");
  return library;
}

}  // namespace zonesim::bulk_inline
