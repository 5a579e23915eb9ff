#include "sim/base/file_identity.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace zonesim {
namespace {

FileIdentity identity_in(const struct stat& status, const std::string& new_name = {}) {
  return {status.st_dev, status.st_ino, status.st_mode & S_IFMT, new_name};
}

}  // namespace

std::optional<FileIdentity> identity_of(int descriptor) {
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) return std::nullopt;
  return identity_in(status);
}

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) return identity_in(status);
  const std::string target = follow_links(path);
  const std::string folder = directory_of(target);
  if (stat((folder + ".").c_str(), &status) != 0) return std::nullopt;
  return identity_in(status, target.substr(folder.size()));
}

std::string follow_links(std::string path) {
  constexpr int kMostLinks = 40;  // as in the kernel
  std::array<char, PATH_MAX> text;
  for (int links = 0; links < kMostLinks; ++links) {
    const ssize_t length = readlink(path.c_str(), text.data(), text.size());
    if (length <= 0) break;
    path = text[0] == '/' ? "" : directory_of(path);
    path.append(text.data(), length);
  }
  return path;
}

std::string directory_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

}  // namespace zonesim
