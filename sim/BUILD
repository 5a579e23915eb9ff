# This package holds only layers.bzl.
