// Times the same calls with and without a recording. Usage: record FILE ROUNDS
// Prints a line of JSON for each pattern in each round.
#include <uzone/zone/record.h>
#include <uzone/zone/zone.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

namespace {

constexpr size_t kCalls = 4'000'000;  // over a hundred times what a thread's buffer holds

template <class Target>
[[gnu::noinline]] void single_calls(Target& target) {
  std::array<void*, 32> items;
  for (size_t calls = 0; calls < kCalls; calls += 2 * items.size()) {
    for (void*& item : items) item = target.alloc();
    for (void* item : items) target.free(item);
  }
}

template <class Target>
[[gnu::noinline]] void bulk_calls(Target& target) {
  std::array<void*, 32> items;
  for (size_t calls = 0; calls < kCalls; calls += 2) {
    if (!target.alloc_bulk(items)) std::abort();
    target.free_bulk(items);
  }
}

template <class Target>
double ns_a_call(void (*pattern)(Target&), Target& target) {
  const auto start = std::chrono::steady_clock::now();
  pattern(target);
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         kCalls;
}

template <class Target>
void compare(const char* name, void (*pattern)(Target&), Target& target, const char* file) {
  const double plain = ns_a_call(pattern, target);
  uzone::start_recording(file);
  const double recorded = ns_a_call(pattern, target);
  const unsigned long lost = uzone::stop_recording();
  std::printf(R"({"name": "%s", "plain": %f, "recorded": %f, "lost": %lu, "bytes": %f})"
              "\n",
              name, plain, recorded, lost,
              static_cast<double>(std::filesystem::file_size(file)) / kCalls);
  std::filesystem::remove(file);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  uzone::Zone zone({.name = "timed", .size = 256});
  uzone::Cache cache(zone);
  for (int round = std::atoi(argv[2]); round > 0; --round) {
    compare("`Zone`, single calls", single_calls, zone, argv[1]);
    compare("`Zone`, bulks of 32", bulk_calls, zone, argv[1]);
    compare("`Cache`, single calls", single_calls, cache, argv[1]);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
