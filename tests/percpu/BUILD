load("//tools:rules.bzl", "uzone_library", "uzone_test")
load(":both_paths.bzl", "test_both_paths")

package(default_testonly = True)

exports_files([
    "with_rseq.cc",
    "without_rseq.cc",
])

uzone_library(
    name = "storm",
    srcs = ["storm.cc"],
    hdrs = [
        "count_aborts.h",
        "storm.h",
    ],
    linkopts = ["-pthread"],
    visibility = ["//tests:__subpackages__"],
)

test_both_paths(
    name = "percpu",
    srcs = [
        "cpu_fronts_test.cc",
        "front_test.cc",
    ],
    deps = ["//percpu"],
)

uzone_test(
    name = "mutex_test",
    deps = ["//percpu:locks"],
)
