load("//tools:rules.bzl", "uzone_layer_twice")

# Misses, policies and caches. With the depot, all that the simulator's counted engine drives.
uzone_layer_twice(
    name = "cache",
    srcs = glob(["*.cc"]),
    hdrs = glob(["**/*.h"]),
    linkopts = ["-ldl"],
    visibility = [
        "//sim:__subpackages__",
        "//tests:__subpackages__",
        "//zone:__pkg__",
        "//zone/record:__pkg__",
        "//zone/runtime:__pkg__",
    ],
    layers = [
        "//percpu",
        "//zone/depot",
    ],
    deps = [
        "//zone/c:policy_header",
        "//zone/text",
    ],
)
