load("//tools:rules.bzl", "uzone_test")

package(default_testonly = True)

uzone_test(
    name = "races_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # For preemption.cc.
    linkopts = ["-Wl,--wrap=pthread_mutex_" + call for call in [
        "lock",
        "trylock",
        "unlock",
    ]],
    deps = [
        "//tools/system:urcu",
        "//zone",
        "//zone/depot",
    ],
)
