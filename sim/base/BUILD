load("//sim:layers.bzl", "layers_above")
load("//tools:rules.bzl", "uzone_library")

package(default_visibility = layers_above())

uzone_library(
    name = "host",
    srcs = ["host.cc"],
    hdrs = ["host.h"],
)

uzone_library(
    name = "base",
    srcs = glob(
        ["*.cc"],
        exclude = ["host.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["host.h"],
    ),
    linkopts = ["-pthread"],
    deps = [
        ":host",
        "//tools/system:fmt",
        "//tools/system:utf8proc",
        "//zone/text",
    ],
)
