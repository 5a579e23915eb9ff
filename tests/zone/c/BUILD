load("//tools:rules.bzl", "uzone_c_test")

package(default_testonly = True)

[
    uzone_c_test(
        name = name,
        srcs = glob([
            "*.c",
            "*.h",
        ]),
        copts = ["-DCHECKED=%d" % checked],
        data = ["//docs/examples:streak.so"],
        library = "//zone/c:" + library,
        deps = [
            "//tests/support:main",
            "//tools/system:urcu",
        ],
    )
    for name, library, checked in [
        ("c_test", "libuzone.so.1", 0),
        ("c_checked_test", "libuzone-checked.so.1", 1),
    ]
]
