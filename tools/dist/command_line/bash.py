"""Writes zonesim's completion for bash. It needs nothing from the bash-completion package."""

import sys
from collections import defaultdict

from description import Argument, Command, read

SCRIPT = r"""# Completion of zonesim for bash, generated from its table of options.

# Sets `flags` to the options of the command $1.
_zonesim_flags() {
  case $1 in
@FLAGS@
  esac
}

# Sets `words` and `files` to what the command $1 takes after the flag, or at the position, $2.
# Fails if it takes nothing there.
_zonesim_values() {
  words='' files=''
  case "$1 $2" in
@VALUES@
    *) return 1 ;;
  esac
}

_zonesim() {
  local command=${COMP_WORDS[1]} typed=$2 flag='' position=0 flags='' words='' files='' i word
  COMPREPLY=()
  # bash splits a word at = and :, so the line says which pieces were typed as one.
  local line=${COMP_LINE:0:COMP_POINT} joined='' program=''
  for ((i = 0; i <= COMP_CWORD; ++i)); do
    word=${COMP_WORDS[i]}
    if [[ $line == [[:space:]]* ]]; then
      if ((i <= 2)); then
        :
      elif [[ $joined == -- && " @RUNNERS@ " == *" $command "* ]]; then
        program=$i
        break
      elif [[ -n $flag ]]; then
        flag=''
      elif [[ $joined != -?* ]]; then
        ((++position))
      elif _zonesim_values "$command" "$joined"; then
        flag=$joined
      fi
      joined=''
    fi
    line=${line#*"$word"} joined+=$word
  done
  words='' files=''

  if [[ -n $program ]]; then
    if ((program == COMP_CWORD)); then mapfile -t COMPREPLY < <(compgen -c -- "$typed"); fi
    files=yes
  elif ((COMP_CWORD == 1)); then
    words='@COMMANDS@ help --help --version'
  elif [[ $command == help ]]; then
    ((COMP_CWORD > 2)) || words='@COMMANDS@'
  elif [[ -n $flag ]]; then
    [[ $joined == *[:=]* ]] || _zonesim_values "$command" "$flag"
  elif [[ $joined == --*=* ]]; then
    [[ ${joined#*=} == *[:=]* ]] || _zonesim_values "$command" "${joined%%=*}"
  elif [[ $joined == -* ]]; then
    _zonesim_flags "$command"
    words=$flags
  else
    _zonesim_values "$command" "$position"
  fi

  # sweep takes a list, whose last item is completed.
  local before=''
  if [[ -z $files && $typed == *,* ]]; then before=${typed%,*},; fi
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(
    compgen -P "$before" -W "$words" -- "${typed#"$before"}"
  )
  if [[ -n $files ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
  fi
  return 0
}

complete -F _zonesim zonesim
"""


def action(argument: Argument) -> str:
    words = [f"words='{' '.join(argument.words)}'"] if argument.words else []
    return " ".join(words + (["files=yes"] if argument.takes_files else [])) or ":"


def value_cases(command: Command) -> list[str]:
    keys: dict[str, list[str]] = defaultdict(list)
    for option in command.options:
        if option.placeholder:
            keys[action(option)] += [f"'{command.name} {flag}'" for flag in option.flags]
    cases = [f"    {'|'.join(patterns)}) {does} ;;" for does, patterns in keys.items()]
    for number, positional in enumerate(command.positionals):
        place = "[0-9]*" if positional.repeats else number
        cases.append(f"    '{command.name} '{place}) {action(positional)} ;;")
    return cases


def flag_case(command: Command) -> str:
    flags = " ".join(flag for option in command.options for flag in option.flags)
    return f"    {command.name}) flags='{flags}' ;;"


def main() -> None:
    commands = read(sys.stdin).commands
    script = SCRIPT
    for key, text in {
        "@FLAGS@": "\n".join(map(flag_case, commands)),
        "@VALUES@": "\n".join(case for command in commands for case in value_cases(command)),
        "@COMMANDS@": " ".join(command.name for command in commands),
        "@RUNNERS@": " ".join(command.name for command in commands if command.runs_program),
    }.items():
        script = script.replace(key, text)
    sys.stdout.write(script)


if __name__ == "__main__":
    main()
