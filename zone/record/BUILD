load("//tools:rules.bzl", "uzone_layer", "uzone_layer_twice")

FORMAT = [
    "encoder.cc",
    "encoder.h",
    "format.h",
]

# The compact trace format, which zonesim reads and writes too.
uzone_layer(
    name = "format",
    srcs = ["encoder.cc"],
    hdrs = [
        "encoder.h",
        "format.h",
    ],
    visibility = [
        "//sim:__subpackages__",
        "//tests:__subpackages__",
    ],
)

# From a call to the file. It knows nothing of zones but their descriptions.
uzone_layer_twice(
    name = "record",
    srcs = glob(
        ["*.cc"],
        exclude = FORMAT,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = FORMAT,
    ),
    linkopts = ["-pthread"],
    visibility = ["//zone:__subpackages__"],
    layers = [
        "//percpu",
        "//zone/cache",
        "//zone/depot",
    ],
    deps = [
        ":format",
        "//zone/text:printable",
    ],
)
