// Tells whether two names lead to one file, whatever paths and links they take.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace zonesim {

struct FileIdentity {
  bool operator==(const FileIdentity&) const = default;

  dev_t device;
  ino_t inode;
  mode_t type;  // as S_IFMT selects it
  // For a file that does not exist yet: its name, in the folder that the other fields describe.
  std::string new_name = {};
};

// Empty if the descriptor is closed, or if not even the path's folder exists.
std::optional<FileIdentity> identity_of(int descriptor);
std::optional<FileIdentity> identity_of(const std::string& path);

// Unlike realpath(), this follows a link to a file that does not exist yet.
std::string follow_links(std::string path);

// With its last slash; empty for a bare name.
std::string directory_of(const std::string& path);

}  // namespace zonesim
