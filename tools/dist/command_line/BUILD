# zonesim's man page and shell completions, made from the tables that its parser is made from.

package(default_visibility = ["//:__pkg__"])

# Among the srcs, since a tool would be compiled a second time, with all of zonesim.
genrule(
    name = "description",
    srcs = ["//sim/cli:describe"],
    outs = ["description.json"],
    cmd = "$< >$@",
)

[
    genrule(
        name = form,
        srcs = [
            "description.json",
            "description.py",
            form + ".py",
        ],
        outs = ["zonesim." + suffix],
        cmd = "python3 -B $(location %s.py) <$(location description.json) >$@" % form,
    )
    for form, suffix in [
        ("bash", "bash"),
        ("fish", "fish"),
        ("man", "1"),
        ("zsh", "zsh"),
    ]
]
