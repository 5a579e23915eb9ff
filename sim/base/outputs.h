// All the files that one run writes. None may be one of its inputs, or another of its outputs.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "sim/base/output_file.h"

namespace zonesim {

class Outputs {
 public:
  // "-" among the inputs is standard input. With `prints_data`, standard output is for a parser, so
  // no file can go there.
  Outputs(std::vector<std::string> inputs, bool prints_data);

  // The file that `--option path` names. Call these before the long work. They throw UsageError
  // and InputError. Only the second accepts standard output, where the file replaces the report.
  OutputFile& open(const std::string& option, const std::string& path, const FileKind& kind);
  OutputFile& open_or_print(const std::string& option, const std::string& path,
                            const FileKind& kind);

  // Throws UsageError if the shell sends standard output into an input.
  void check_standard_output() const;
  bool takes_standard_output() const;

  // Commits each file that has been written and not yet committed, and returns the failures.
  std::vector<std::string> commit();
  // For a run that was cut short: commits standard output alone, and returns the other paths.
  std::vector<std::string> abandon();

 private:
  struct Output {
    Output(std::string option, const std::string& path, const FileKind& kind)
        : option(std::move(option)), file(path, kind) {}

    std::string option;
    OutputFile file;
  };

  void refuse_input(const std::string& path) const;
  void refuse_output(const std::string& path) const;

  std::vector<std::string> inputs_;
  bool prints_data_;
  std::deque<Output> outputs_;
};

}  // namespace zonesim
