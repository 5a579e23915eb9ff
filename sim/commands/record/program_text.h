// Tells what a program is linked with, from the names in its file.
#pragma once

#include <filesystem>
#include <string>

namespace zonesim::record {

// Whether it is a readable ELF file that has this C string.
bool has_string(const std::filesystem::path& program, const std::string& string);

}  // namespace zonesim::record
