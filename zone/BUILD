load("//tools:rules.bzl", "uzone_layer")

# What the runtime needs of the public headers.
uzone_layer(
    name = "types",
    hdrs = [
        "lender.h",
        "options.h",
        "stats.h",
    ],
    visibility = ["//zone/runtime:__pkg__"],
    deps = ["//percpu"],
)

# What is compiled once for both builds.
uzone_layer(
    name = "common",
    srcs = [
        "process.cc",
        "stats.cc",
    ],
    hdrs = [
        "record.h",
        "zone.h",
    ],
    deps = [
        ":types",
        "//percpu",
        "//zone/cache",
        "//zone/runtime",
    ],
)

[
    uzone_layer(
        name = name,
        srcs = [
            "memory_resource.cc",
            "zone.cc",
        ],
        hdrs = [
            "access.h",
            "burst.h",
            "memory_resource.h",
            "typed_zone.h",
        ],
        defines = defines,
        visibility = [
            "//:__pkg__",
            "//sim:__subpackages__",
            "//tests:__subpackages__",
            "//zone/c:__pkg__",
            "//zone/dpdk:__pkg__",
        ],
        deps = [":common"],
    )
    for name, defines in [
        ("zone", []),
        (
            "checked",
            ["UZONE_CHECKED"],
        ),
    ]
]
