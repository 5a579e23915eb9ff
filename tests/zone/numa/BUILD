load("//tools:rules.bzl", "uzone_test")

package(default_testonly = True)

uzone_test(
    name = "numa_test",
    srcs = [
        "pretended_test.cc",
        "shards_test.cc",
        "topology_test.cc",
        "//tests/zone/runtime:support.h",
    ],
    deps = [
        "//percpu",
        "//slab",
        "//zone",
        "//zone/c",
        "//zone/depot",
    ],
)

# It needs the emulated machine of `.ci/run numa`.
uzone_test(
    name = "real_nodes_test",
    srcs = [
        "real_nodes_test.cc",
        "//tests/zone/runtime:support.h",
    ],
    tags = ["manual"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//tools/system:urcu",
        "//zone",
    ],
)
