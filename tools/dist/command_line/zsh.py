"""Writes zonesim's completion for zsh."""

import re
import sys
from shlex import quote

from description import Argument, Command, read

SCRIPT = """#compdef zonesim
# Completion of zonesim for zsh, generated from its table of options.

local -a commands=(
@COMMANDS@
)
if ((CURRENT == 2)); then
  if [[ $PREFIX == -* ]]; then compadd -- --help --version; else _describe command commands; fi
  return
fi
shift words
((CURRENT--))
case $words[1] in
  help) _describe command commands ;;
@CASES@
esac
"""


def escaped(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def value(argument: Argument) -> str:
    """The `:message:action` of _arguments."""
    words = " ".join(argument.words)
    if words and argument.takes_files:
        action = f'{{_alternative "names:name:({words})" files:file:_files}}'
    elif words and argument.placeholder.endswith(",..."):
        action = f"_sequence compadd - {words}"
    elif words:
        action = f"({words})"
    else:
        action = "_files" if argument.takes_files else " "
    return f":{escaped(argument.placeholder)}:{action}"


def case(command: Command) -> str:
    specs = []
    for option in command.options:
        for flag in option.flags:
            joint = ("=" if flag.startswith("--") else "+") if option.placeholder else ""
            takes = value(option) if option.placeholder else ""
            specs.append(f"*{flag}{joint}[{escaped(option.help)}]{takes}")
    specs += [("*" if each.repeats else "") + value(each) for each in command.positionals]
    lines = [f"  {command.name})"]
    if command.runs_program:
        lines += [
            "    local dashes=$words[(i)--]",
            "    if ((dashes < CURRENT)); then",
            "      shift $dashes words; ((CURRENT -= dashes)); _normal; return",
            "    fi",
        ]
    return "\n".join([*lines, " \\\n      ".join(["    _arguments", *map(quote, specs)]) + " ;;"])


def main() -> None:
    commands = read(sys.stdin).commands
    listed = "\n".join("  " + quote(f"{command.name}:{command.help}") for command in commands)
    cases = "\n".join(map(case, commands))
    sys.stdout.write(SCRIPT.replace("@COMMANDS@", listed).replace("@CASES@", cases))


if __name__ == "__main__":
    main()
