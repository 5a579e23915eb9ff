load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library")

package(default_visibility = layers_above())

uzone_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//sim/engine:counted",
        "//sim/engine:estimate",
        "//sim/render",
    ],
)
