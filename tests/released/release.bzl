"""The tests that hold today's code to one release."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "uzone_example")

def release_tests(name):
    """Tests from the folder NAME, which holds the release's fixtures and programs."""
    sh_test(
        name = name + "_zonesim_test",
        srcs = ["pins.py"],
        args = ["check", "$(rootpath //:zonesim)", name],
        data = ["//:zonesim", "corrections.csv"] + native.glob(
            ["*.py", name + "/**"],
            exclude = [name + "/library/**"],
        ),
    )

    folder = name + "/library"
    cc_library(
        name = name + "_header",
        hdrs = [folder + "/uzone/uzone.h"],
        strip_include_prefix = folder,
    )

    for build, cpp_library, c_library in [
        ("fast", "//:uzone", "libuzone.so.1"),
        ("checked", "//:uzone_checked", "libuzone-checked.so.1"),
    ]:
        uzone_example(
            name = "%s_cpp_%s_test" % (name, build),
            srcs = native.glob([folder + "/*.cc"]),
            deps = [cpp_library, "//tools/system:urcu"],
        )

        # With the release's header the program is an old binary; with today's, old source.
        for kind, header in [("abi", name + "_header"), ("source", "//zone/c:header")]:
            cc_test(
                name = "%s_c_%s_%s_test" % (name, kind, build),
                size = "small",
                srcs = native.glob([folder + "/*.c", folder + "/*.h"]) + ["//zone/c:" + c_library],
                copts = ["-std=c11", "-Wall", "-Wextra", "-O1", "-DCHECKED=%d" % (1 if build == "checked" else 0)],
                features = ["-supports_pic"],
                linkstatic = True,
                deps = [header, "//tools/system:urcu"],
            )
