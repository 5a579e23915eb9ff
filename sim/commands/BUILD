load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "command",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//sim/engine:counted",
        "//sim/engine:limits",
        "//sim/engine:timed",
        "//sim/report",
    ],
)

# A folder with a command.cc is a command. No command uses another.
COMMANDS = [file.split("/")[0] for file in glob(["*/command.cc"])]

[
    uzone_unit(
        name = name,
        srcs = glob([name + "/*.cc"]),
        hdrs = glob(
            [name + "/*.h"],
            allow_empty = True,
        ),
        deps = [":command"],
    )
    for name in COMMANDS
]

uzone_library(
    name = "commands",
    deps = COMMANDS + ["//sim/commands/study"],
)
