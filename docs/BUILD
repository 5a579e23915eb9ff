# The pages whose code must match docs/examples.
filegroup(
    name = "library",
    srcs = glob(["library*.md"]) + ["plugins.md"],
    visibility = ["//docs/examples:__pkg__"],
)

# A test runs its recipe.
exports_files(["baseline.md"])
