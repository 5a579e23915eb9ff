load(":stress.bzl", "stress")

package(default_testonly = True)

stress(
    name = "stress",
    library = "//zone",
)

stress(
    name = "stress_checked",
    library = "//zone:zone_checked",
)
