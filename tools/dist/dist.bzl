"""The rule behind //:dist. It gathers the files, and pack.py lays them out."""

def _archives(target):
    return [
        library.static_library or library.pic_static_library
        for linker_input in target[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]

def _uzone_dist_impl(ctx):
    args = ctx.actions.args()
    args.add(ctx.file._pack)
    args.add("--out", ctx.outputs.out)
    args.add("--version", ctx.attr.version)
    args.add("--pc", ctx.file._pc)
    args.add_all("--public-headers", ctx.attr.public_headers)
    inputs = [ctx.file._pack, ctx.file._pc]
    for flag, files in [
        ("--fast", _archives(ctx.attr.fast)),
        ("--checked", _archives(ctx.attr.checked)),
        ("--c-fast", _archives(ctx.attr.c_fast)),
        ("--c-checked", _archives(ctx.attr.c_checked)),
        ("--headers", ctx.attr.c_fast[CcInfo].compilation_context.headers.to_list()),
    ]:
        args.add_all(flag, files)
        inputs += files
    for target, place in ctx.attr.files.items():
        (file,) = target.files.to_list()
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
        "c_checked": attr.label(providers = [CcInfo], mandatory = True),
        "c_fast": attr.label(providers = [CcInfo], mandatory = True),
        "checked": attr.label(providers = [CcInfo], mandatory = True),
        "fast": attr.label(providers = [CcInfo], mandatory = True),
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Each file's place."),
        "out": attr.output(mandatory = True),
        "public_headers": attr.string_list(doc = "Shipped with all that they include."),
        "version": attr.string(mandatory = True),
        "_pack": attr.label(default = "//tools/dist:pack.py", allow_single_file = True),
        "_pc": attr.label(default = "//tools/dist:uzone.pc.in", allow_single_file = True),
    },
)
