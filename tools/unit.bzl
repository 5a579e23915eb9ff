"""Compiles several source files as one.

Most of a file's time goes on the templates of fmt, nlohmann-json and the standard library, which
a unit pays for once. Its files share one anonymous namespace, so their names must differ. Code whose
speed is measured stays apart, since the size of a unit changes what the compiler inlines.
"""

load("@rules_cc//cc:defs.bzl", "cc_library")

# GCC takes an included file for a header, where a type of an anonymous namespace is suspect.
UNIT_COPTS = ["-Wno-unknown-warning-option", "-Wno-subobject-linkage"]

def _unit_impl(ctx):
    lines = ['#include "%s"\n' % file.short_path for file in ctx.files.srcs]
    ctx.actions.write(ctx.outputs.out, "".join(lines))

_unit = rule(
    implementation = _unit_impl,
    attrs = {"srcs": attr.label_list(allow_files = True), "out": attr.output()},
)

def as_unit(name, srcs, apart = []):
    """Returns `srcs` with a unit in place of its .cc files, and the deps that the unit needs."""
    merged = [file for file in srcs if file.endswith(".cc") and file not in apart]
    if len(merged) < 2:
        return srcs, []
    private = {"visibility": ["//visibility:private"], "tags": ["manual"]}
    _unit(name = name + "_unit", srcs = merged, out = name + "_unit.cc", **private)
    cc_library(name = name + "_files", textual_hdrs = merged, **private)
    return [file for file in srcs if file not in merged] + [name + "_unit.cc"], [name + "_files"]
