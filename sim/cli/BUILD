load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_binary")

package(default_visibility = layers_above())

uzone_binary(
    name = "zonesim",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]) + ["//:version"],
    visibility = ["//visibility:public"],
    deps = ["//sim/commands"],
)
