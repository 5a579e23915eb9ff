load("//tools:rules.bzl", "uzone_layer")

# Misses, policies and caches. With the depot, all that the simulator's counted engine drives.
uzone_layer(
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
    deps = [
        "//percpu",
        "//zone/c:policy_header",
        "//zone/depot",
        "//zone/text",
    ],
)
