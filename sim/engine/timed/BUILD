load("//tools:rules.bzl", "uzone_library")

package(default_visibility = ["//tests/sim/engine/timed:__pkg__"])

_USERS = [
    "//sim:__subpackages__",
    "//tests:__subpackages__",
]

# Statistics, interleaving and pinning: all that a fair measurement needs, whatever it measures.
uzone_library(
    name = "measure",
    srcs = [
        "pinned.cc",
        "sampling.cc",
        "statistics.cc",
    ],
    hdrs = [
        "pinned.h",
        "sampling.h",
        "statistics.h",
    ],
    linkopts = ["-pthread"],
    visibility = _USERS,
    deps = ["//sim/base:random"],
)

# Records calls and replays them against any allocator.
uzone_library(
    name = "replay",
    srcs = [
        "item_sizes.cc",
        "recorder.cc",
        "window.cc",
    ],
    hdrs = [
        "item_sizes.h",
        "recorder.h",
        "replayer.h",
        "window.h",
    ],
    visibility = _USERS,
    deps = [
        ":measure",
        "//sim/router",
    ],
)

uzone_library(
    name = "timing",
    hdrs = ["timing.h"],
    visibility = _USERS,
)

uzone_library(
    name = "timed",
    srcs = [
        "subjects.cc",
        "subjects.h",
        "timed.cc",
    ],
    hdrs = ["timed.h"],
    visibility = [
        "//sim/cli:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":measure",
        ":replay",
        ":timing",
        "//sim/engine:policy_spec",
        "//sim/engine:trace_driver",
        "//sim/input:streams",
        "//sim/router",
        "//tools/system:fmt",
        "//zone",
        "//zone/cache",
    ],
)
