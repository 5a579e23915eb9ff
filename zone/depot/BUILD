load("//tools:rules.bzl", "uzone_layer_twice")

# What a zone's caches share: buckets, the depot, the limit and waiting.
uzone_layer_twice(
    name = "depot",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//sim:__subpackages__",
        "//tests:__subpackages__",
        "//zone/cache:__pkg__",
        "//zone/record:__pkg__",
        "//zone/runtime:__pkg__",
    ],
    layers = [
        "//percpu",
        "//slab",
    ],
)
