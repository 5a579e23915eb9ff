load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_unit")

package(default_visibility = layers_above())

# It is given documents and values, and knows nothing of allocators.
uzone_unit(
    name = "render",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = ["//sim/base"],
)
