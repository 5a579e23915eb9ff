// libuzone.so.1, loaded when the study starts, so that the rest of zonesim runs without it.
#pragma once

#include <uzone/uzone.h>

#include <filesystem>
#include <span>
#include <vector>

namespace zonesim::bulk_inline {

// The library's functions. It is never unloaded. A call through one of these pointers is the same
// code as uzone.h's `noplt` calls compile to.
struct SharedLibrary {
  std::filesystem::path path;
  decltype(&uzone_create_sized) create;
  decltype(&uzone_last_error) last_error;
  decltype(&uzone_destroy) destroy;
  decltype(&uzone_alloc) alloc;
  decltype(&uzone_free) free;
  decltype(&uzone_alloc_bulk) alloc_bulk;
  decltype(&uzone_free_bulk) free_bulk;
};

// Where this program's own copy would be: in the tarball, Bazel's output tree, or its runfiles.
std::vector<std::filesystem::path> library_directories();

// From the first of `directories` that has it, or else the system's path. Throws CannotMeasure.
SharedLibrary load_library(std::span<const std::filesystem::path> directories);

}  // namespace zonesim::bulk_inline
