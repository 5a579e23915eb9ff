workspace(name = "uzone")

load("//tools:dpdk.bzl", "system_dpdk")

system_dpdk(name = "dpdk")

# Bazel fetches these rule sets even for plain C++. Local stand-ins keep the build offline.
[
    local_repository(
        name = name,
        path = "tools/stand_ins/" + name,
    )
    for name in [
        "bazel_skylib",
        "remote_coverage_tools",
        "rules_cc",
        "rules_java",
        "rules_python",
        "rules_shell",
    ]
]
