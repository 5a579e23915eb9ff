load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_binary", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "cli",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    apart = ["arguments.cc"],  # CLI11 is a unit's worth in itself
    deps = ["//sim/commands"],
)

uzone_binary(
    name = "zonesim",
    srcs = ["//:version"],
    visibility = ["//visibility:public"],
    deps = [":cli"],
)
