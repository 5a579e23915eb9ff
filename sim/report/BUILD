load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//sim/engine:counted",
        "//sim/render",
    ],
)
