"""The stress program against one build of the library."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools:rules.bzl", "uzone_binary")

def stress(name, library):
    """Defines the program NAME, and its short runs NAME_test, NAME_no_rseq_test and NAME_POLICY_test."""
    uzone_binary(
        name = name,
        srcs = native.glob(["*.cc", "*.h"]),
        linkopts = ["-Wl,--wrap=mmap"],
        deps = [library, "//tests/zone/runtime:watched_flavor"],
    )
    for suffix, env in [("_test", {}), ("_no_rseq_test", {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})]:
        sh_test(name = name + suffix, srcs = [name], env = env, size = "medium")
    for suffix, policy in [
        ("_uma_test", "uma:recover=on"),
        ("_magazine_test", "magazine:slot=cpu,recover=on"),
        ("_dpdk_test", "dpdk-22.11:recover=on"),
    ]:
        sh_test(name = name + suffix, srcs = [name], args = ["--policy=" + policy], size = "medium")
