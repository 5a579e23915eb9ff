#include "sim/commands/record/program_text.h"

#include <unistd.h>

#include <memory>
#include <string_view>

#include "sim/input/io/byte_window.h"

namespace zonesim::record {

bool has_string(const std::filesystem::path& program, const std::string& string) {
  const std::string symbol = string + '\0';
  if (access(program.c_str(), R_OK) != 0) return false;
  ByteWindow window(std::make_unique<FileSource>(File::open(program)), program);
  const auto text = [&] {
    return std::string_view(reinterpret_cast<const char*>(window.data()), window.size());
  };
  if (!window.fill(symbol.size()) || !text().starts_with("\177ELF")) return false;
  while (text().find(symbol) == std::string_view::npos) {
    window.consume(window.size() - (symbol.size() - 1));
    if (!window.fill(symbol.size())) return false;
  }
  return true;
}

}  // namespace zonesim::record
