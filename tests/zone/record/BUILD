load("//tests/percpu:both_paths.bzl", "test_both_paths")

package(default_testonly = True)

test_both_paths(
    name = "record",
    srcs = [
        "calls_test.cc",
        "decoded.cc",
        "decoded.h",
        "descriptors_test.cc",
        "file_test.cc",
        "pipe_test.cc",
        "process_test.cc",
        "recording.h",
        "//tests/zone/runtime:support.h",
    ],
    deps = [
        "//tests/zone/runtime:child",
        "//tools/system:urcu",
        "//tools/system:zlib",
        "//zone",
    ],
)
