load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "scenario",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//sim/input",
        "//sim/router",
        "//zone/cache",
    ],
)
