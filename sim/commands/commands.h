// The commands. Each runs an engine and hands the result to a report.
#pragma once

#include <array>

#include "sim/commands/command.h"

namespace zonesim {

extern const Command kCompareCommand, kReplayCommand, kInspectCommand, kSizeCommand, kSweepCommand,
    kGenerateCommand, kStudyCommand, kDiagnoseCommand, kRecordCommand, kConvertCommand;

inline constexpr std::array kCommands = {
    &kCompareCommand, &kReplayCommand, &kInspectCommand, &kSizeCommand,     &kDiagnoseCommand,
    &kSweepCommand,   &kRecordCommand, &kConvertCommand, &kGenerateCommand, &kStudyCommand};

}  // namespace zonesim
