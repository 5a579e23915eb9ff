"""Reads what //sim/cli:describe prints, and works out which values each argument takes."""

import json
import re
from dataclasses import dataclass
from typing import Any, TextIO

WORD = r"[a-z0-9][a-z0-9.-]*"


@dataclass(frozen=True)
class Argument:
    flags: tuple[str, ...]  # none if it is positional
    placeholder: str  # empty if it takes no value
    help: str
    group: str
    words: tuple[str, ...]  # the values to offer
    takes_files: bool

    @property
    def repeats(self) -> bool:
        return not self.flags and self.placeholder.endswith("...")


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    footer: str
    options: list[Argument]
    positionals: list[Argument]
    runs_program: bool


@dataclass(frozen=True)
class Description:
    version: str
    commands: list[Command]


def _choices(placeholder: str) -> list[str]:
    """The words of `drop|keep`, without any optional ending in brackets."""
    words = re.sub(r"\[.*?\]", "", placeholder).split("|")
    return words if len(words) > 1 and all(re.fullmatch(WORD, word) for word in words) else []


def _listed(text: str) -> list[str]:
    """The words of `a, b or c`, if that is the whole text."""
    words = re.split(", | or ", text)
    return words if all(re.fullmatch(WORD, word) for word in words) else []


def read(file: TextIO) -> Description:
    top = json.load(file)
    # By flag, since `sweep --steering NAME,...` takes the words that other commands spell out.
    choices = {"--policy": top["policies"]} | {
        given["flags"][-1]: _choices(given["placeholder"])
        for command in top["commands"]
        for given in command["arguments"]
        if _choices(given["placeholder"])
    }

    def argument(given: dict[str, Any]) -> Argument:
        flags, placeholder, text = tuple(given["flags"]), given["placeholder"], given["help"]
        if flags:
            named = choices.get(flags[-1], []) if placeholder.startswith("NAME") else []
            words = _choices(placeholder) or named
            takes_files = placeholder.startswith(("FILE", "LATER"))
        else:
            words = _listed(top["workloads"] if "workload" in text else text)
            takes_files = not words or "standard input" in text
        return Argument(flags, placeholder, text, given["group"], tuple(words), takes_files)

    def command(given: dict[str, Any]) -> Command:
        arguments = [argument(each) for each in given["arguments"]]
        return Command(
            name=given["name"],
            help=given["help"],
            footer=given["footer"],
            options=[each for each in arguments if each.flags],
            positionals=[each for each in arguments if not each.flags],
            runs_program=given["runs_program"],
        )

    return Description(top["version"], [command(each) for each in top["commands"]])
