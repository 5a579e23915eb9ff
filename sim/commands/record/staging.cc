#include "sim/commands/record/staging.h"

#include <fmt/core.h>
#include <unistd.h>

#include "sim/base/error.h"
#include "sim/base/output_file.h"

namespace zonesim::record {

namespace fs = std::filesystem;

Staging::Staging(const std::string& output, std::span<const std::string> kept) : output_(output) {
  std::error_code error;
  const bool is_special = fs::exists(output, error) && !fs::is_regular_file(output, error);
  if (is_special || OutputFile(output, kept).is_standard_output())
    throw OptionError("output", output, "expected a regular file, which can be read back");
  const fs::path target = fs::weakly_canonical(fs::absolute(output));
  for (unsigned number = getpid();; ++number) {
    folder_ = target.parent_path() / fmt::format("zonesim-recording-{}", number);
    if (fs::create_directory(folder_, error)) return;
    if (error)
      throw InputError(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (!holds_the_only_copy_) fs::remove_all(folder_, ignored);
}

std::string Staging::keep(const fs::path& file, const std::string& suffix) {
  std::string name = output_ + suffix;
  std::error_code error;
  const fs::path target = fs::weakly_canonical(name, error);
  if (const fs::file_status old = fs::status(target, error); fs::exists(old))
    fs::permissions(file, old.permissions(), error);  // not every file system has modes
  fs::rename(file, target, error);
  if (!error) return name;
  holds_the_only_copy_ = true;
  throw InputError(fmt::format("cannot write to {}: {}; the recording is {}", name, error.message(),
                               file.string()));
}

}  // namespace zonesim::record
