"""The stress program against one build of the library."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "uzone_binary")

def stress(name, library):
    """Defines the program NAME, and its short runs NAME_test, NAME_no_rseq_test and NAME_VARIANT_test."""
    uzone_binary(
        name = name,
        srcs = native.glob(["*.cc", "*.h"]),
        linkopts = ["-Wl,--wrap=mmap"],
        deps = [library, "//percpu", "//tests/zone/runtime:watched_flavor"],
    )
    for suffix, env in [("_test", {}), ("_no_rseq_test", {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})]:
        sh_test(name = name + suffix, srcs = [name], env = env, size = "medium")
    for suffix, args in [
        ("_uma_test", ["--policy=uma:recover=on"]),
        ("_magazine_test", ["--policy=magazine:slot=cpu,recover=on", "--pretend=caches"]),
        ("_dpdk_test", ["--policy=dpdk-22.11:recover=on"]),
        ("_domains_test", ["--pretend=domains"]),
        ("_cross_test", ["--policy=adaptive:cross=on", "--pretend=domains"]),
    ]:
        sh_test(name = name + suffix, srcs = [name], args = args, size = "medium")
