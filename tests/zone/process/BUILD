load("//tests/percpu:both_paths.bzl", "test_both_paths")
load("//tools:rules.bzl", "uzone_library", "uzone_test")

package(default_testonly = True)

SUITE = [
    "fork_test.cc",
    "memory_test.cc",
    "rcu_fork_test.cc",
    "support.h",
    "//tests/zone/runtime:support.h",
]

HELPERS = [
    ":qsbr",
    "//tests/slab:memory",
    "//tests/zone/runtime:child",
]

uzone_library(
    name = "qsbr",
    linkopts = ["-lurcu-qsbr"],
)

test_both_paths(
    name = "process",
    srcs = SUITE + ["priority_test.cc"],
    deps = [
        "//percpu",
        "//zone",
    ] + HELPERS,
)

uzone_test(
    name = "process_checked_test",
    srcs = SUITE,
    deps = ["//zone:zone_checked"] + HELPERS,
)
