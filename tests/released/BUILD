load("@rules_shell//shell:sh_test.bzl", "sh_test")
load(":release.bzl", "release_tests")

package(default_testonly = True)

release_tests(name = "1.0.0")

sh_test(
    name = "pins_test",
    size = "small",
    srcs = ["pins_test.py"],
    data = ["corrections.csv"] + glob(
        [
            "*.py",
            "1.0.0/**",
        ],
        exclude = ["1.0.0/library/**"],
    ),
)

filegroup(
    name = "baselines",
    srcs = glob([
        "1.0.0/inputs/*",
        "1.0.0/outputs/*.json",
    ]),
    visibility = ["//tests/sim:__pkg__"],
)
