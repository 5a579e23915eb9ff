load("//tools:rules.bzl", "uzone_binary", "uzone_layer")

# The mempool driver, in each build. It needs DPDK, so //... leaves it out.
#
# It is not linked with DPDK, whose symbols come from the program that loads it. Naming DPDK's
# shared libraries would bring a second DPDK into a program that has its own linked in.
[
    [
        uzone_layer(
            name = name,
            srcs = glob(["*.cc"]),
            hdrs = glob(["*.h"]),
            copts = [
                "-DALLOW_INTERNAL_API",
                "-fomit-frame-pointer",
            ],
            tags = ["manual"],
            deps = [
                zone,
                record,
                "@dpdk//:headers",
            ],
            alwayslink = True,
        ),
        uzone_binary(
            name = library,
            linkopts = [
                "-Wl,--version-script=$(location exports.lds)",
                "-Wl,-z,nodelete",
            ],
            linkshared = True,
            tags = ["manual"],
            visibility = ["//:__pkg__"],
            deps = [
                "exports.lds",
                name,
            ],
        ),
    ]
    for name, zone, record, library in [
        ("fast", "//zone", "//zone/record", "librte_mempool_uzone.so"),
        ("checked", "//zone:zone_checked", "//zone/record:record_checked", "librte_mempool_uzone_checked.so"),
    ]
]
