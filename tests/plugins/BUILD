load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "uzone_plugin")

package(default_testonly = True)

FAULTS = [
    "none",
    "crash",
    "function",
    "level",
    "overrun",
    "small",
    "symbol",
    "unresolved",
    "version",
]

[
    uzone_plugin(
        name = fault + ".so",
        srcs = ["faulty.c"],
        local_defines = ["FAULT_" + fault],
    )
    for fault in FAULTS
]

sh_test(
    name = "zonesim_test",
    size = "medium",
    srcs = ["zonesim_test.py"],
    args = ["$(rootpath //:zonesim)"],
    data = [fault + ".so" for fault in FAULTS] + [
        "//:zonesim",
        "//docs/examples:streak.so",
    ],
    tags = ["no_sanitizer"],  # a sanitizer reports the crash itself
)
