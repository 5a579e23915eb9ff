"""A suite that is compiled once and run twice: with rseq, and with glibc told to leave it off."""

load("//tools:rules.bzl", "uzone_test", "uzone_unit")

def test_both_paths(name, srcs, deps):
    """Defines NAME_test and NAME_no_rseq_test."""
    uzone_unit(
        name = name + "_suite",
        testonly = True,
        srcs = srcs,
        copts = ["-O2"],  # the sequences are inlined, so test them as users compile them
        deps = deps + ["//tests/percpu:storm", "//tools/system:criterion"],
        alwayslink = True,
    )
    suite = [name + "_suite", "//tests/percpu:storm"]
    uzone_test(name = name + "_test", srcs = ["//tests/percpu:with_rseq.cc"], deps = suite)
    uzone_test(
        name = name + "_no_rseq_test",
        srcs = ["//tests/percpu:without_rseq.cc"],
        deps = suite,
        env = {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"},
    )
