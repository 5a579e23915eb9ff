load("//tools:rules.bzl", "uzone_layer", "uzone_library")

# Shared with the simulator's lowest layer, so it is included by its path, and by no header.
uzone_library(
    name = "text",
    srcs = ["words.cc"],
    hdrs = ["words.h"],
    copts = ["-fPIC"],
    visibility = [
        "//sim/base:__pkg__",
        "//zone/cache:__pkg__",
    ],
)

uzone_layer(
    name = "printable",
    hdrs = ["printable.h"],
    visibility = ["//zone:__subpackages__"],
)
