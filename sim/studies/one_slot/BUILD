load("//tools:rules.bzl", "uzone_library")

uzone_library(
    name = "one_slot",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//sim/cli/study:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//sim/engine:policy_spec",
        "//sim/engine/timed:measure",
        "//sim/studies:study",
        "//sim/studies/forwarding",
        "//tools/system:fmt",
        "//zone/cache",
    ],
)
