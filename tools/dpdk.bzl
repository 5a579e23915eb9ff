"""The DPDK that pkg-config finds, for the mempool driver and the benchmark.

It is looked for only when one of those is built.
"""

def _flags(repository, option):
    found = repository.execute(["pkg-config", option, "libdpdk"])
    if found.return_code != 0:
        fail("pkg-config finds no libdpdk; on Debian, install libdpdk-dev.\n" + found.stderr)
    return [flag for flag in found.stdout.strip().split(" ") if flag]

def _system_dpdk(repository):
    includes = []
    for flag in _flags(repository, "--cflags-only-I"):
        includes.append("include%d" % len(includes))
        repository.symlink(flag[len("-I"):], includes[-1])
    folders = [flag[len("-L"):] for flag in _flags(repository, "--libs-only-L")]
    linkopts = ["-L" + folder for folder in folders] + ["-Wl,-rpath," + folder for folder in folders]

    # So that the path also serves the libraries that those two need.
    linkopts.append("-Wl,--disable-new-dtags")

    # DPDK loads the two backends itself, with its other drivers.
    linkopts += ["-lrte_mempool", "-lrte_eal"]
    repository.file("BUILD", """load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "headers",
    hdrs = glob(["**/*.h"]),
    includes = %r,
    visibility = ["//visibility:public"],
)

cc_library(
    name = "dpdk",
    linkopts = %r,
    visibility = ["//visibility:public"],
    deps = [":headers"],
)
""" % (includes, linkopts))

system_dpdk = repository_rule(_system_dpdk, environ = ["PKG_CONFIG_PATH"], local = True)
