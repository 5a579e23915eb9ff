load("//tools:rules.bzl", "uzone_layer")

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
