"""Writes zonesim's completion for fish."""

import sys
from collections.abc import Iterator

from description import Command, read

OPENING = """# Completion of zonesim for fish, generated from its table of options.

function __zonesim_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

complete -c zonesim -f
complete -c zonesim -n __fish_is_first_arg -l help -d 'List the commands'
complete -c zonesim -n __fish_is_first_arg -l version -d 'Print the version'"""


def quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def rules(command: Command) -> Iterator[str]:
    yield (
        "-n '__fish_is_first_arg; or __zonesim_command_is help' "
        f"-a {command.name} -d {quote(command.help)}"
    )
    within = f"-n '__zonesim_command_is {command.name}'"
    for option in command.options:
        rule = [within]
        rule += [f"-l {flag[2:]}" if flag[1] == "-" else f"-s {flag[1:]}" for flag in option.flags]
        if option.placeholder:
            rule.append("-rF" if option.takes_files else "-x")
        if option.words:
            rule.append(f"-a {quote(' '.join(option.words))}")
        yield " ".join([*rule, "-d", quote(option.help)])
    for positional in command.positionals:
        if positional.words:
            yield f"{within} -a {quote(' '.join(positional.words))}"
    if command.runs_program or any(each.takes_files for each in command.positionals):
        # Not -F, which would also offer files as the value of every option.
        yield f"{within} -a '(__fish_complete_path (commandline -ct))'"


def main() -> None:
    print(OPENING)
    for command in read(sys.stdin).commands:
        print()
        for rule in rules(command):
            print("complete -c zonesim", rule)


if __name__ == "__main__":
    main()
