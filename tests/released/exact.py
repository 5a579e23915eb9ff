"""Compares two outputs byte for byte, but for what is measured or corrected."""

import csv
import difflib
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from keys import covers, is_timed, measured
from runs import Case


def _without(value: Any, keys: list[str], key: str) -> Any:
    if covers(keys, key):
        return "#"
    if isinstance(value, dict):
        return {n: _without(part, keys, f"{key}.{n}".lstrip(".")) for n, part in value.items()}
    if isinstance(value, list):
        return [_without(part, keys, key) for part in value]
    return value


def _masked_csv(text: str, case: Case, corrected: list[str]) -> str:
    titles, *rows = csv.reader(io.StringIO(text, newline=""))
    if case.command == "study":  # table, row, key, value, text
        hidden = measured(case) + corrected
        rows = [row[:3] if covers(hidden, f"tables.{row[0]}.{row[2]}") else row for row in rows]
    else:
        rows = [["#" if covers(measured(case), t) else c for t, c in zip(titles, r)] for r in rows]
    kept = [[c for t, c in zip(titles, r) if not covers(corrected, t)] for r in [titles, *rows]]
    return "\n".join(map(repr, kept))


def _fixed_part(text: str, case: Case, form: str) -> str:
    """Of a timed report, what the times cannot change: all that precedes them, or its headings."""
    if form in ("html", "chart"):
        return "\n".join(re.findall(r"<h\d>[^<]*</h\d>|<style>.*?</style>", text, re.S))
    if case.command == "compare":
        return "".join(text.partition("Measured on this machine")[:2])
    if form == "markdown":
        return "\n".join(re.findall(r"^#.*|^\|.*\n\|[-:|]+$", text, re.M))
    return text.partition("\n\n")[0]


def _masked(output: bytes, case: Case, form: str, corrected: list[str]) -> str:
    text = output.decode("latin-1" if form == "bytes" else "utf-8")
    if case.command == "study" and form != "json":
        text = re.sub(r"(Machine\b.*?)\w[^<>]*?, \d+ cores?", r"\1#", text)
    if form == "json" and (hidden := measured(case) + corrected):
        return json.dumps(_without(json.loads(text), hidden, ""), indent=2)
    if form == "csv" and (is_timed(case) or corrected):
        return _masked_csv(text, case, corrected)
    if is_timed(case) and form != "scenario":
        return "" if form == "stderr" else _fixed_part(text, case, form)
    return text


def changes(old: bytes, new: bytes, case: Case, form: str, corrected: list[str]) -> Iterator[str]:
    before, after = (_masked(output, case, form, corrected) for output in (old, new))
    if before != after:
        lines = difflib.unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
        yield "\n    ".join(["differs:", *(repr(line[:300]) for line in list(lines)[2:14])])
