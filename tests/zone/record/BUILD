load("//tests/percpu:both_paths.bzl", "test_both_paths")

package(default_testonly = True)

test_both_paths(
    name = "record",
    srcs = [
        "calls_test.cc",
        "decoded.cc",
        "decoded.h",
        "file_test.cc",
        "//tests/zone/runtime:support.h",
    ],
    deps = [
        "//tests/zone/runtime:child",
        "//tools/system:urcu",
        "//tools/system:zlib",
        "//zone",
    ],
)
