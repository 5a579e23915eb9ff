load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "shared",
    srcs = glob(["shared/**/*.cc"]),
    hdrs = glob(["shared/**/*.h"]),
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
        ":shared",
        "//sim/engine:timed",
        "//tools/system:urcu_cds",
    ],
)

uzone_library(
    name = "aligned_heap",
    srcs = glob(["aligned_heap/**/*.cc"]),
    hdrs = glob(["aligned_heap/**/*.h"]),
    deps = [
        ":shared",
        "//sim/engine:timed",
    ],
)

# It loads the shared library at run time, from the runfiles of zonesim or of a test.
uzone_unit(
    name = "bulk_inline",
    srcs = glob(["bulk_inline/**/*.cc"]),
    hdrs = glob(["bulk_inline/**/*.h"]),
    apart = ["bulk_inline/runs.cc"],
    data = ["//zone/c:libuzone.so.1"],
    linkopts = ["-ldl"],
    deps = [
        ":forwarding",
        "//zone/c:header",
    ],
)

uzone_unit(
    name = "half_flush",
    srcs = glob(["half_flush/**/*.cc"]),
    hdrs = glob(["half_flush/**/*.h"]),
    deps = [
        ":shared",
        "//sim/engine:counted",
    ],
)

uzone_unit(
    name = "one_slot",
    srcs = glob(["one_slot/**/*.cc"]),
    hdrs = glob(["one_slot/**/*.h"]),
    apart = ["one_slot/runs.cc"],
    deps = [":forwarding"],
)

uzone_unit(
    name = "study",
    srcs = glob(["*.cc"]),
    deps = [
        ":aligned_heap",
        ":bulk_inline",
        ":half_flush",
        ":one_slot",
        "//sim/commands:command",
    ],
)
