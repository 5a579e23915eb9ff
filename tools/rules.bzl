"""The project's C++ rules: one language level, one set of warnings, static linking."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load(":unit.bzl", "UNIT_COPTS", "as_unit")

_COPTS = ["-std=c++20", "-Wall", "-Wextra"]

# Without this Bazel compiles each file twice, with and without -fPIC.
_FEATURES = ["-supports_pic"]

# Criterion names a socket in /tmp after its process id, which is the same in every sandbox.
_CRITERION_TAGS = ["no-sandbox"]

def uzone_library(name, copts = [], **kwargs):
    """A library of the simulator or the tests, included by its path from the top."""
    cc_library(name = name, copts = _COPTS + copts, features = _FEATURES, linkstatic = True, **kwargs)

def uzone_unit(name, srcs, deps = [], apart = [], copts = [], **kwargs):
    """The same, compiled as one unit but for the files in `apart`."""
    srcs, files = as_unit(name, srcs, apart)
    uzone_library(name = name, srcs = srcs, deps = deps + files, copts = UNIT_COPTS + copts, **kwargs)

def uzone_layer(name, copts = [], **kwargs):
    """A part of the allocator: included as <uzone/...>, and fit for a shared library."""
    uzone_library(
        name = name,
        copts = ["-fPIC", "-fno-semantic-interposition"] + copts,
        include_prefix = "uzone/" + native.package_name(),
        **kwargs
    )

def uzone_layer_twice(name, layers = [], deps = [], **kwargs):
    """NAME, and NAME_checked with its assertions. `layers` are deps that are built twice too."""
    uzone_layer(name = name, deps = layers + deps, **kwargs)
    uzone_layer(
        name = name + "_checked",
        defines = ["UZONE_CHECKED"],
        deps = [_checked(layer) for layer in layers] + deps,
        **kwargs
    )

def _checked(label):
    return label + ("" if ":" in label else ":" + label.split("/")[-1]) + "_checked"

def uzone_binary(name, copts = [], **kwargs):
    """A program."""
    cc_binary(name = name, copts = _COPTS + copts, features = _FEATURES, **kwargs)

def uzone_test(name, srcs = None, deps = [], copts = [], size = "small", tags = [], **kwargs):
    """A Criterion suite, by default from NAME.cc."""
    srcs, files = as_unit(name, srcs or [name + ".cc"])
    cc_test(
        name = name,
        srcs = srcs,
        deps = deps + files + ["//tests/support:main"],
        copts = _COPTS + UNIT_COPTS + ["-O1"] + copts,
        features = _FEATURES,
        linkstatic = True,
        size = size,
        tags = _CRITERION_TAGS + tags,
        **kwargs
    )

def uzone_c_test(name, library, srcs, deps = [], copts = [], **kwargs):
    """A test in C11 that reaches the allocator through a shared `library`, or else its deps."""
    cc_test(
        name = name,
        srcs = srcs + ([library] if library else []),
        deps = deps + ["//zone/c:header"],
        copts = ["-std=c11", "-Wall", "-Wextra", "-O1"] + copts,
        features = _FEATURES,
        linkstatic = True,
        size = "small",
        tags = _CRITERION_TAGS,
        **kwargs
    )

def uzone_example(name, **kwargs):
    """A program of the manual's, which passes if its assertions hold."""
    cc_test(
        name = name,
        copts = _COPTS + ["-O1", "-UNDEBUG"],
        features = _FEATURES,
        linkstatic = True,
        size = "small",
        **kwargs
    )

def uzone_plugin(name, **kwargs):
    """A policy in C11, as a shared object that needs no library."""
    cc_binary(
        name = name,
        copts = ["-std=c11", "-Wall", "-Wextra", "-fPIC"],
        deps = ["//zone/c:policy_header"],
        features = _FEATURES,
        linkshared = True,
        **kwargs
    )
