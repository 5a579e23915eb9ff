"""The rule behind //:dist. It gathers the files, and pack.py lays them out."""

def _uzone_dist_impl(ctx):
    args = ctx.actions.args()
    args.add(ctx.file._pack)
    args.add("--out", ctx.outputs.out)
    args.add("--version", ctx.attr.version)
    args.add("--pc", ctx.file._pc)
    args.add("--cmake-version", ctx.file._cmake_version)
    args.add_all("--public-headers", ctx.attr.public_headers)
    inputs = [ctx.file._pack, ctx.file._pc, ctx.file._cmake_version]
    for flag, files in [
        ("--fast", ctx.files._fast),
        ("--checked", ctx.files._checked),
        ("--c-fast", ctx.files._c_fast),
        ("--c-checked", ctx.files._c_checked),
        ("--headers", ctx.files._headers),
    ]:
        args.add_all(flag, files)
        inputs += files
    for target, place in ctx.attr.files.items():
        (file,) = target[DefaultInfo].files.to_list()
        args.add_all("--file", [place, file])
        inputs.append(file)
    ctx.actions.run_shell(
        command = 'python3 "$@"',
        arguments = [args],
        inputs = inputs,
        outputs = [ctx.outputs.out],
        mnemonic = "Pack",
        use_default_shell_env = True,
    )

uzone_dist = rule(
    implementation = _uzone_dist_impl,
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Each file's place."),
        "out": attr.output(mandatory = True),
        "public_headers": attr.string_list(doc = "Shipped with all that they include."),
        "version": attr.string(mandatory = True),
        "_c_checked": attr.label(default = "//tools/dist:c_checked"),
        "_c_fast": attr.label(default = "//tools/dist:c_fast"),
        "_checked": attr.label(default = "//tools/dist:checked"),
        "_fast": attr.label(default = "//tools/dist:fast"),
        "_headers": attr.label(default = "//tools/dist:headers"),
        "_cmake_version": attr.label(
            default = "//tools/dist:uzone-config-version.cmake.in",
            allow_single_file = True,
        ),
        "_pack": attr.label(default = "//tools/dist:pack.py", allow_single_file = True),
        "_pc": attr.label(default = "//tools/dist:uzone.pc.in", allow_single_file = True),
    },
)
