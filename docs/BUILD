load("@rules_shell//shell:sh_test.bzl", "sh_test")

# The pages whose code must match docs/examples.
filegroup(
    name = "library",
    srcs = [
        "reference/install.md",
        "reference/library.md",
        "reference/plugins.md",
        "reference/porting.md",
    ],
    visibility = ["//docs/examples:__pkg__"],
)

# Tests run their examples.
exports_files([
    "reference/compare.md",
    "reference/formats.md",
])

# A link may name any file, so this reads the source tree itself, and its result is never cached.
sh_test(
    name = "links_test",
    size = "small",
    srcs = ["links_test.py"],
    tags = ["external"],
)
