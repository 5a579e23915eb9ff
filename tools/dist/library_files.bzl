"""A C++ library's files, for //:dist.

It is apart from dist.bzl, which every user of //:uzone loads: old versions of rules_cc lack CcInfo.
"""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def _archives_impl(ctx):
    return DefaultInfo(files = depset([
        library.static_library or library.pic_static_library
        for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]))

def _headers_impl(ctx):
    return DefaultInfo(files = ctx.attr.library[CcInfo].compilation_context.headers)

_ATTRS = {"library": attr.label(providers = [CcInfo], mandatory = True)}

archives = rule(_archives_impl, attrs = _ATTRS, doc = "Its archives and those of its deps.")
headers = rule(_headers_impl, attrs = _ATTRS, doc = "Its headers and those of its deps.")
