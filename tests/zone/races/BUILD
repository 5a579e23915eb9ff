load("//tools:rules.bzl", "uzone_test")

package(default_testonly = True)

uzone_test(
    name = "races_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # For preemption.cc.
    linkopts = ["-Wl,--wrap=" + call for call in [
        "madvise",
        "mmap",
        "munmap",
        "_ZN5uzone8internal5Mutex4lockEv",
        "_ZN5uzone8internal5Mutex6unlockEv",
        "_ZN5uzone8internal5Mutex8try_lockEv",
    ]],
    deps = [
        "//sim/engine:cache",
        "//tests/zone/runtime:child",
        "//tools/system:urcu",
        "//zone",
        "//zone/depot",
    ],
)
