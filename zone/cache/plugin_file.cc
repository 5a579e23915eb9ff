// Finds the policy in a plug-in's file.
#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <uzone/policy.h>
#include <uzone/zone/cache/plugin.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace uzone::internal {
namespace {

constexpr const char* kHowToBuild = "build a plug-in with cc -shared -fPIC";

[[noreturn]] void refuse_file(const std::string& file, const std::string& cause) {
  throw std::invalid_argument(file + ": " + cause);
}

// dlopen would wait for ever on a pipe, and die of SIGBUS on a file that was cut short.
void check_file(const std::string& file) {
  struct stat status = {};
  const auto unreadable = [&] {
    refuse_file(file, std::string("cannot read the plug-in: ") + std::strerror(errno));
  };
  if (stat(file.c_str(), &status) != 0) unreadable();
  if (!S_ISREG(status.st_mode)) refuse_file(file, "is not a regular file");
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (stream == nullptr) unreadable();

  ElfW(Ehdr) header = {};
  if (std::fread(&header, sizeof header, 1, stream.get()) != 1 ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    refuse_file(file, std::string("is not a shared object: ") + kHowToBuild);
  }
  if (header.e_phentsize != sizeof(ElfW(Phdr))) refuse_file(file, "is for another kind of machine");
  const auto bytes = static_cast<uint64_t>(status.st_size);
  bool whole = std::fseek(stream.get(), static_cast<long>(header.e_phoff), SEEK_SET) == 0;
  for (size_t i = 0; whole && i < header.e_phnum; ++i) {
    ElfW(Phdr) segment = {};
    whole = std::fread(&segment, sizeof segment, 1, stream.get()) == 1 &&
            segment.p_offset <= bytes && segment.p_filesz <= bytes - segment.p_offset;
  }
  if (!whole) refuse_file(file, "is cut short");
}

// Whether the symbol is large enough to be a uzone_policy. One of another version passes at any
// size, so that the user is told of the wrong version instead.
bool is_a_policy(const void* symbol) {
  Dl_info place;
  void* found = nullptr;
  if (dladdr1(symbol, &place, &found, RTLD_DL_SYMENT) == 0 || found == nullptr) return false;
  const auto& entry = *static_cast<const ElfW(Sym)*>(found);
  if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_size < sizeof(uint32_t)) return false;
  return entry.st_size >= sizeof(uzone_policy) ||
         *static_cast<const uint32_t*>(symbol) != UZONE_POLICY_VERSION;
}

}  // namespace

const Plugin& load_plugin(const std::string& file, Reporter reporter) {
  if (file.empty() || file.find('\0') != std::string::npos)
    throw std::invalid_argument("expected the name of a plug-in's file");
  check_file(file);
  // Without a slash, dlopen would search the system's libraries instead.
  const std::string path = file.find('/') == std::string::npos ? "./" + file : file;
  const InPlugin running(file);
  std::unique_ptr<void, int (*)(void*)> library(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL),
                                                dlclose);
  if (library == nullptr) {
    std::string_view cause = dlerror();
    if (cause.starts_with(path + ": ")) cause.remove_prefix(path.size() + 2);
    refuse_file(file, "cannot load the plug-in: " + std::string(cause));
  }
  const void* const symbol = dlsym(library.get(), "uzone_plugin");
  if (symbol == nullptr) {
    refuse_file(file,
                "has no symbol uzone_plugin: include <uzone/policy.h>, and define "
                "'const struct uzone_policy uzone_plugin'");
  }
  if (!is_a_policy(symbol)) refuse_file(file, "uzone_plugin is not a struct uzone_policy");
  const Plugin& plugin = add_plugin(static_cast<const uzone_policy*>(symbol), file, reporter);
  [[maybe_unused]] const void* const loaded_for_good = library.release();
  return plugin;
}

}  // namespace uzone::internal
