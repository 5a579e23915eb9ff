load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library")

package(default_visibility = layers_above())

uzone_library(
    name = "stream",
    srcs = glob(["stream/*.cc"]),
    hdrs = glob(["stream/*.h"]),
    deps = ["//sim/scenario"],
)

# The simulator's caches, on the library's backend.
uzone_library(
    name = "cache",
    srcs = glob(["cache/*.cc"]),
    hdrs = glob(["cache/*.h"]),
    deps = [
        "//percpu:locks",
        "//slab",
        "//zone/cache",
    ],
)

uzone_library(
    name = "limits",
    srcs = glob(["limits/*.cc"]),
    hdrs = glob(["limits/*.h"]),
    deps = [
        ":cache",
        ":stream",
    ],
)

# A vector load of two links stalls on the scalar store that last changed one of them.
uzone_library(
    name = "lines",
    srcs = glob(["lines/*.cc"]),
    hdrs = glob(["lines/*.h"]),
    copts = ["-fno-tree-slp-vectorize"],
    deps = [
        ":limits",
        "//sim/scenario",
    ],
)

# A vector load of two counters stalls on the scalar store that last changed one of them.
uzone_library(
    name = "counted",
    srcs = glob(["counted/*.cc"]),
    hdrs = glob(["counted/*.h"]),
    copts = ["-fno-tree-slp-vectorize"],
    deps = [
        ":limits",
        ":lines",
        ":stream",
        "//sim/scenario",
    ],
)

uzone_library(
    name = "timed",
    srcs = glob(["timed/*.cc"]),
    hdrs = glob(["timed/*.h"]),
    deps = [
        ":cache",
        ":stream",
        "//percpu:locks",
        "//sim/scenario",
        "//slab",
        "//zone",
    ],
)
