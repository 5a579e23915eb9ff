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
        "pthread_mutex_lock",
        "pthread_mutex_trylock",
        "pthread_mutex_unlock",
    ]],
    deps = [
        "//tests/zone/runtime:child",
        "//tools/system:urcu",
        "//zone",
        "//zone/depot",
    ],
)
