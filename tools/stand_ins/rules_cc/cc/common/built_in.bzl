"""A file that defines CcInfo cannot also name the built-in one."""

BuiltInCcInfo = CcInfo
