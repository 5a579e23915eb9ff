load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library")

package(default_visibility = layers_above())

uzone_library(
    name = "result",
    srcs = glob(["result/**/*.cc"]),
    hdrs = glob(["result/**/*.h"]),
    deps = [
        "//sim/engine:timed",
        "//sim/render",
    ],
)

# The PPPoE router that one-slot and bulk-inline share.
uzone_library(
    name = "forwarding",
    srcs = glob(["forwarding/**/*.cc"]),
    hdrs = glob(["forwarding/**/*.h"]),
    deps = [
        ":result",
        "//sim/engine:timed",
        "//tools/system:urcu_cds",
    ],
)

uzone_library(
    name = "aligned_heap",
    srcs = glob(["aligned_heap/**/*.cc"]),
    hdrs = glob(["aligned_heap/**/*.h"]),
    deps = [
        ":result",
        "//sim/engine:timed",
    ],
)

# It loads the shared library at run time, from the runfiles of zonesim or of a test.
uzone_library(
    name = "bulk_inline",
    srcs = glob(["bulk_inline/**/*.cc"]),
    hdrs = glob(["bulk_inline/**/*.h"]),
    data = ["//zone/c:libuzone.so.1"],
    linkopts = ["-ldl"],
    deps = [
        ":forwarding",
        "//zone/c:header",
    ],
)

uzone_library(
    name = "half_flush",
    srcs = glob(["half_flush/**/*.cc"]),
    hdrs = glob(["half_flush/**/*.h"]),
    deps = [
        ":result",
        "//sim/engine:counted",
    ],
)

uzone_library(
    name = "one_slot",
    srcs = glob(["one_slot/**/*.cc"]),
    hdrs = glob(["one_slot/**/*.h"]),
    deps = [":forwarding"],
)

uzone_library(
    name = "study",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        ":aligned_heap",
        ":bulk_inline",
        ":half_flush",
        ":one_slot",
        "//sim/commands:command",
    ],
)
