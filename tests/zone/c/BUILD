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
        library = library,
        deps = deps + [
            "//tests/support:main",
            "//tools/system:urcu",
        ],
    )
    for name, library, deps, checked in [
        ("c_test", "//zone/c:libuzone.so.1", [], 0),
        ("c_checked_test", "//zone/c:libuzone-checked.so.1", [], 1),
        ("c_inline_test", None, ["//:uzone_c_inline"], 0),
    ]
]
