load("//tools:rules.bzl", "uzone_layer")

uzone_layer(
    name = "backoff",
    hdrs = ["backoff.h"],
    visibility = [
        "//sim:__subpackages__",
        "//tests:__subpackages__",
    ],
)

uzone_layer(
    name = "percpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["backoff.h"],
    ),
    visibility = [
        "//tests:__subpackages__",
        "//zone:__pkg__",
        "//zone/c:__pkg__",
        "//zone/cache:__pkg__",
        "//zone/depot:__pkg__",
        "//zone/record:__pkg__",
        "//zone/runtime:__pkg__",
    ],
    deps = [":backoff"],
)
