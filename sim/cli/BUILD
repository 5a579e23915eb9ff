load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_binary", "uzone_unit")

package(default_visibility = layers_above())

uzone_unit(
    name = "cli",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["**/main.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    apart = ["arguments.cc"],  # CLI11 is a unit's worth in itself
    deps = ["//sim/commands"],
)

uzone_binary(
    name = "zonesim",
    srcs = [
        "main.cc",
        "//:version",
    ],
    visibility = ["//visibility:public"],
    deps = [":cli"],
)

uzone_binary(
    name = "describe",
    srcs = [
        "describe/main.cc",
        "//:version",
    ],
    visibility = ["//tools/dist/command_line:__pkg__"],
    deps = [":cli"],
)
