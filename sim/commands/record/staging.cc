#include "sim/commands/record/staging.h"

#include <fmt/core.h>
#include <unistd.h>

#include "sim/base/error.h"
#include "sim/base/file_identity.h"

namespace zonesim::record {

namespace fs = std::filesystem;

Staging::Staging(const std::string& output) {
  const fs::path beside = fs::canonical(directory_of(follow_links(output)) + ".");
  std::error_code error;
  for (unsigned number = getpid();; ++number) {
    folder_ = beside / fmt::format("zonesim-recording-{}", number);
    if (fs::create_directory(folder_, error)) return;
    if (error)
      throw InputError(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (!is_held_) fs::remove_all(folder_, ignored);
}

}  // namespace zonesim::record
