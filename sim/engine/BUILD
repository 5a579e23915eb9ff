load("//tools:rules.bzl", "uzone_library")

package(default_visibility = [
    "//sim/cli:__subpackages__",
    "//sim/engine:__subpackages__",
    "//sim/report:__subpackages__",
    "//sim/studies:__subpackages__",
    "//tests:__subpackages__",
])

uzone_library(
    name = "bound",
    hdrs = ["bound.h"],
)

uzone_library(
    name = "counted",
    srcs = [
        "counted.cc",
        "counted_zone.cc",
        "memory_watch.cc",
        "packet_player.cc",
        "players.h",
        "trace_player.cc",
    ],
    hdrs = [
        "counted.h",
        "counted_zone.h",
        "item_marks.h",
        "memory_watch.h",
    ],
    # A vector load of two counters stalls on the scalar store that last changed one of them.
    copts = ["-fno-tree-slp-vectorize"],
    deps = [
        ":bound",
        ":counts",
        ":policy_spec",
        ":relay",
        ":scenario",
        ":trace_driver",
        "//sim/base:error",
        "//sim/base:text",
        "//sim/base:units",
        "//sim/input",
        "//sim/input:streams",
        "//sim/router",
        "//tools/system:fmt",
        "//zone/cache",
    ],
)

uzone_library(
    name = "counts",
    srcs = ["counts.cc"],
    hdrs = [
        "counts.h",
        "occupancy.h",
    ],
    deps = [
        ":policy_spec",
        ":scenario",
        "//sim/input",
        "//sim/router",
    ],
)

uzone_library(
    name = "policy_spec",
    srcs = [
        "policy_list.cc",
        "policy_spec.cc",
    ],
    hdrs = [
        "policy_list.h",
        "policy_spec.h",
    ],
    deps = [
        "//sim/base:error",
        "//sim/base:text",
        "//sim/base:units",
        "//tools/system:fmt",
        "//zone/cache",
    ],
)

uzone_library(
    name = "relay",
    srcs = ["relay.cc"],
    hdrs = ["relay.h"],
    linkopts = ["-pthread"],
    deps = ["//sim/input:streams"],
)

uzone_library(
    name = "scenario",
    srcs = ["scenario_options.cc"],
    hdrs = [
        "scenario.h",
        "scenario_options.h",
    ],
    deps = [
        "//sim/base:error",
        "//sim/base:text",
        "//sim/base:units",
        "//sim/input",
        "//sim/router",
        "//tools/system:fmt",
    ],
)

uzone_library(
    name = "suggest",
    srcs = [
        "lightness.cc",
        "suggest.cc",
    ],
    hdrs = [
        "lightness.h",
        "suggest.h",
    ],
    deps = [
        ":counted",
        ":counts",
        ":scenario",
        "//sim/base:error",
        "//sim/input",
        "//tools/system:fmt",
    ],
)

uzone_library(
    name = "trace_driver",
    srcs = ["live_objects.cc"],
    hdrs = [
        "live_objects.h",
        "trace_driver.h",
    ],
    deps = ["//sim/input:streams"],
)
