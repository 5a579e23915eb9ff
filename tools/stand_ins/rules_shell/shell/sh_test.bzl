"""Forwards to the rule built into Bazel."""

def sh_test(**kwargs):
    native.sh_test(**kwargs)
