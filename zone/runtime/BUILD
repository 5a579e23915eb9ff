load("//tools:rules.bzl", "uzone_layer")

# What is behind Zone and Cache, in either build: hooks, checks, deferred free and the registry.
uzone_layer(
    name = "runtime",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//zone:__pkg__"],
    deps = [
        "//percpu",
        "//slab",
        "//tools/system:urcu",
        "//zone:types",
        "//zone/cache",
        "//zone/depot",
        "//zone/record",
        "//zone/text:printable",
    ],
)
