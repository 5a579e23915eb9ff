"""The simulator's folders, lowest first. Each may use only those before it."""

_LAYERS = [
    "base",
    "input",
    "router",
    "scenario",
    "engine",
    "render",
    "report",
    "commands",
    "cli",
]

def layers_above():
    """The visibility of the calling package: the later layers, and the tests."""
    layer = native.package_name().split("/")[1]
    later = _LAYERS[_LAYERS.index(layer):]
    return ["//sim/%s:__subpackages__" % name for name in later] + ["//tests:__subpackages__"]
