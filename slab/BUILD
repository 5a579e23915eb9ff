load("//tools:rules.bzl", "uzone_layer_twice")

uzone_layer_twice(
    name = "slab",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//sim/engine:__pkg__",
        "//tests:__subpackages__",
        "//zone/depot:__pkg__",
        "//zone/runtime:__pkg__",
    ],
    layers = ["//percpu:locks"],
)
