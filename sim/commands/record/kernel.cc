// perf record, then perf script. The text is kept as it is, because it has the objects' addresses.
#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "sim/base/error.h"
#include "sim/base/file.h"
#include "sim/commands/record/recording.h"

namespace zonesim::record {

Recorded record_kernel(const Job& job) {
  constexpr uint64_t kDefaultCap = uint64_t{1} << 30;
  if (!find_program("perf"))
    throw InputError("kernel slabs are recorded with perf, which is not on the PATH; install it");
  const std::string data = job.folder / "perf.data";
  const uint64_t cap = job.max_bytes.value_or(kDefaultCap);
  Arguments perf = {"perf",
                    "record",
                    "--all-cpus",
                    "--event=kmem:kmem_cache_*",
                    "--mmap-pages=16M",
                    "--no-buildid",
                    "--no-buildid-cache",
                    fmt::format("--max-size={}B", cap),
                    "--output=" + data,
                    "--"};
  perf.insert(perf.end(), job.program.begin(), job.program.end());
  Recorded recorded{run_child(perf, {}, job.output)};

  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(data, error);
  if (error || bytes == 0) return recorded;
  if (bytes >= cap) {
    recorded.warnings.emplace_back(
        "perf reached the size cap and stopped the program; later events are not counted as lost");
  }
  const std::string text = job.folder / "perf.txt";
  const File file(open(text.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), text);
  if (file.descriptor() < 0)
    throw InputError(fmt::format("cannot write to {}: {}", text, std::strerror(errno)));
  const Exit script = run_child({"perf", "script", "--ns", "--show-lost-events", "--input=" + data},
                                {}, file.descriptor());
  if (script.status != 0 || script.was_stopped) recorded.damage = "perf script " + script.text();
  if (std::filesystem::file_size(text) > 0) recorded.files.emplace_back(text);
  return recorded;
}

}  // namespace zonesim::record
