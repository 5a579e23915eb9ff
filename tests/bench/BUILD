load("//tools:rules.bzl", "uzone_binary", "uzone_library")

# The timed loops are built as DPDK applications are. The libraries stay as they are packaged.
_TIMED = [
    "-O3",
    "-march=native",
    "-falign-loops=32",
    # Or GCC 12 moves rte_mempool's fill level through a vector register, which more than doubles
    # the time of a single call.
    "-mno-stv",
]

uzone_library(
    name = "harness",
    srcs = [
        "cases.cc",
        "memory.cc",
        "subject.cc",
    ],
    hdrs = [
        "call_times.h",
        "case.h",
        "memory.h",
        "patterns.h",
        "subject.h",
        "subjects.h",
    ],
    tags = ["manual"],
    deps = [
        "//sim/engine:timed",
        "//zone",
    ],
)

cc_library(
    name = "shared_uzone",
    srcs = ["//zone/c:libuzone.so.1"],
    tags = ["manual"],
    deps = ["//zone/c:header"],
)

# Manual, because it needs the peers: ./run installs them.
uzone_binary(
    name = "allocators",
    srcs = [
        "floor_subject.cc",
        "main.cc",
        "malloc_subjects.cc",
        "mempool_subjects.cc",
        "rcu.cc",
        "rcu.h",
        "uzone_subjects.cc",
    ],
    copts = _TIMED,
    tags = ["manual"],
    deps = [
        ":harness",
        ":shared_uzone",
        "//tools/system:fmt",
        "//tools/system:urcu",
        "@dpdk",
    ],
)

uzone_binary(
    name = "capture",
    srcs = ["capture/main.cc"],
    deps = [
        "//sim/commands:generate",
        "//tools/system:pcap",
    ],
)
