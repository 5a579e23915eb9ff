#include "sim/base/outputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "sim/base/error.h"
#include "sim/base/file_identity.h"

namespace zonesim {
namespace {

constexpr const char* kOutputIsTaken = "expected a file, since standard output has the result";

// `stream` is what "-" stands for.
std::optional<FileIdentity> identity_of_word(const std::string& word, int stream) {
  return word == "-" ? identity_of(stream) : identity_of(word);
}

// Writing to a terminal or a socket destroys nothing that was read from it, or sent to it.
std::optional<FileIdentity> what_is_at_stake(const std::string& output) {
  std::optional<FileIdentity> file = identity_of_word(output, STDOUT_FILENO);
  return file && !S_ISCHR(file->type) && !S_ISSOCK(file->type) ? file : std::nullopt;
}

}  // namespace

Outputs::Outputs(std::vector<std::string> inputs, bool prints_data)
    : inputs_(std::move(inputs)), prints_data_(prints_data) {}

OutputFile& Outputs::open(const std::string& option, const std::string& path,
                          const FileKind& kind) {
  OutputFile& file = open_or_print(option, path, kind);
  if (file.is_standard_output()) throw OptionError(option, kOutputIsTaken);
  return file;
}

OutputFile& Outputs::open_or_print(const std::string& option, const std::string& path,
                                   const FileKind& kind) try {
  // The name was forgotten, and the next flag has taken its place.
  if (path.empty() || path.starts_with("--"))
    throw UsageError("expected the name of a file, got '" + path + "'");
  refuse_input(path);
  refuse_output(path);
  const bool is_taken = prints_data_ || takes_standard_output();
  OutputFile& file = outputs_.emplace_back(option, path, kind).file;
  if (is_taken && file.is_standard_output()) throw UsageError(kOutputIsTaken);
  return file;
} catch (const UsageError& error) {
  throw OptionError(option, error.what());
}

void Outputs::refuse_input(const std::string& path) const {
  const std::optional<FileIdentity> file = what_is_at_stake(path);
  if (!file || !file->new_name.empty()) return;
  for (const std::string& input : inputs_) {
    if (identity_of_word(input, STDIN_FILENO) != file) continue;
    const std::string alias = path == "-" ? "standard output" : path;
    throw UsageError("will not write over the input " + input +
                     (path == input ? "" : ", which is also " + alias));
  }
}

// The one that finished last would replace the other. /dev/fd can name even a temporary.
void Outputs::refuse_output(const std::string& path) const {
  const std::optional<FileIdentity> file = what_is_at_stake(path);
  for (const Output& other : outputs_) {
    if (file && (what_is_at_stake(other.file.path()) == file ||
                 identity_of(other.file.descriptor()) == file)) {
      throw UsageError("expected another file than " + path + ", which is that of --" +
                       other.option);
    }
  }
}

void Outputs::check_standard_output() const { refuse_input("-"); }

bool Outputs::takes_standard_output() const {
  return std::ranges::any_of(outputs_,
                             [](const Output& output) { return output.file.is_standard_output(); });
}

std::vector<std::string> Outputs::commit() {
  std::vector<std::string> failures;
  // Standard output comes last, since its reader may leave and so end the program.
  for (const bool is_printed : {false, true}) {
    for (Output& output : outputs_) {
      if (!output.file.is_pending() || output.file.is_standard_output() != is_printed) continue;
      try {
        output.file.commit();
      } catch (const InputError& error) {
        failures.emplace_back(error.what());
      }
    }
  }
  return failures;
}

std::vector<std::string> Outputs::abandon() {
  std::vector<std::string> paths;
  for (Output& output : outputs_) {
    if (output.file.is_standard_output()) {
      output.file.commit();
    } else {
      paths.push_back(output.file.path());
    }
  }
  return paths;
}

}  // namespace zonesim
