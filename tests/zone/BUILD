load("//tests/percpu:both_paths.bzl", "test_both_paths")
load("//tools:rules.bzl", "uzone_library", "uzone_test")

package(default_testonly = True)

uzone_library(
    name = "calls",
    srcs = ["calls.cc"],
    hdrs = ["calls.h"],
    copts = ["-O0"],  # RapidCheck is slow to compile
    deps = ["//tools/system:rapidcheck"],
)

uzone_test(
    name = "policy_test",
    srcs = [
        "cache/policy_test.cc",
        "cache/reference.h",
    ],
    deps = [
        ":calls",
        "//sim/scenario",
        "//slab",
        "//zone/cache",
    ],
)

test_both_paths(
    name = "zone",
    srcs = [
        "storm_test.cc",
        "zone_test.cc",
    ],
    deps = [
        ":calls",
        "//tests/slab:memory",
        "//zone",
    ],
)

uzone_library(
    name = "hit_path_calls",
    srcs = ["hit_path/calls.cc"],
    # A function's own frame is no part of an inlined hit.
    copts = [
        "-O2",
        "-fomit-frame-pointer",
        "-fno-stack-protector",
    ],
    deps = ["//zone"],
)

# A library's own files are not among its runfiles.
filegroup(
    name = "hit_path_archive",
    srcs = [":hit_path_calls"],
)

sh_test(
    name = "hit_path_test",
    size = "small",
    srcs = ["hit_path/check.py"],
    args = ["$(rootpath :hit_path_archive)"],
    data = [":hit_path_archive"],
    tags = ["no_sanitizer"],
)
