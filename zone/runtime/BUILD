load("//tools:rules.bzl", "uzone_layer_twice")

# What is behind Zone and Cache, in either build: hooks, checks, deferred free and the registry.
uzone_layer_twice(
    name = "runtime",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//zone:__pkg__"],
    layers = [
        "//percpu",
        "//slab",
        "//zone:types",
        "//zone/cache",
        "//zone/depot",
        "//zone/record",
    ],
    deps = [
        "//tools/system:urcu",
        "//zone/text:printable",
    ],
)
