// UZONE_ASSERT states what the library believes. The checked build stops if it is false, and the
// fast build compiles it but never runs it. A failure is a fault of the library's, or memory that
// the program has overwritten.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace uzone::internal {

[[noreturn, gnu::cold]] inline void assertion_failed(const char* file, int line, const char* text) {
  std::fprintf(stderr, "uzone: %s:%d: assertion failed: %s\n", file, line, text);
  std::abort();
}

}  // namespace uzone::internal

#ifdef UZONE_CHECKED
#define UZONE_ASSERT(condition) \
  ((condition) ? void() : ::uzone::internal::assertion_failed(__FILE__, __LINE__, #condition))
#else
#define UZONE_ASSERT(condition) void(false && (condition))
#endif
