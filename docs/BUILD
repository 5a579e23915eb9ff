# The pages whose code must match docs/examples.
filegroup(
    name = "library",
    srcs = glob(["library*.md"]) + ["plugins.md"],
    visibility = ["//docs/examples:__pkg__"],
)

# Tests run their examples.
exports_files([
    "baseline.md",
    "trace-format.md",
])
