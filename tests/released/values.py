"""Compares two outputs as values: the new one may add to the old, and must lose nothing of it."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from keys import IDENTITY, NULLABLE, covers


@dataclass(frozen=True)
class Rules:
    free: list[str]  # keys that keep their type only
    corrected: list[str]  # keys that need only remain, as themselves or as `key.part` columns
    policies: dict[str, str] = field(default_factory=dict)  # of the keys corrected for one alone

    def for_row(self, row: dict[str, Any]) -> "Rules":
        if not isinstance(policy := row.get("policy"), str):
            return self
        kept = [key for key in self.corrected if policy.startswith(self.policies.get(key, ""))]
        return Rules(self.free, kept, self.policies)


def _cell(text: str) -> Any:
    if re.fullmatch(r"true|false|-?\d+(\.\d+)?(e[-+]?\d+)?", text):
        return json.loads(text)
    return text or None


def parse(form: str, output: bytes) -> Any:
    """A CSV's columns have the names of JSON's keys: rows are a list under the empty key."""
    text = output.decode()
    if form == "json":
        return json.loads(text)
    if form == "scenario":
        lines = [line for line in text.splitlines() if line and not line.startswith("#")]
        options: dict[str, list[str]] = {}
        for name, _, value in (line.partition(" = ") for line in lines):
            options.setdefault(name, []).append(value)
        return options
    reader = csv.DictReader(io.StringIO(text, newline=""))
    rows = [{title: _cell(cell) for title, cell in row.items()} for row in reader]
    titles = dict.fromkeys(reader.fieldnames or [])
    if not {"table", "row", "key", "value", "text"} <= titles.keys():
        return {**titles, "": rows}
    # A study's CSV has a line for each cell of its tables.
    tables: dict[str, dict[int, dict[str, Any]]] = {}
    for row in rows:
        cells = tables.setdefault(row["table"], {}).setdefault(row["row"], {})
        cells[row["key"]] = row["text"] if row["value"] is None else row["value"]
    return {**titles, "tables": {name: list(table.values()) for name, table in tables.items()}}


def _join(key: str, name: str) -> str:
    return f"{key}.{name}".strip(".")


def _types(value: Any, key: str, found: dict[str, set[str]]) -> dict[str, set[str]]:
    """The types that each key has in any row. A measured number may happen to be whole."""
    kind = "number" if type(value) in (int, float) else type(value).__name__
    found.setdefault(key, set()).add(kind)
    if isinstance(value, dict):
        for name, part in value.items():
            _types(part, _join(key, name), found)
    elif isinstance(value, list):
        for part in value:
            _types(part, key + "[]", found)
    return found


def _lost_types(old: Any, new: Any, key: str) -> Iterator[str]:
    now = _types(new, key, {})
    for name, before in _types(old, key, {}).items():
        if name not in now:
            # A list of notes may be empty, but a table keeps its rows.
            if not name.endswith("[]"):
                yield f"{name} is gone"
        elif before != {"NoneType"} and not now[name] - {"NoneType"} <= before:
            yield f"{name} was {sorted(before)}, and is {sorted(now[name])}"
        elif now[name] == {"NoneType"} and "NoneType" not in before and not covers(NULLABLE, name):
            yield f"{name} is now null"


def _lost_rows(old: list[Any], new: list[Any], key: str, rules: Rules) -> Iterator[str]:
    left = [row for row in new if isinstance(row, dict)]
    for row in old:
        identity = {
            name: row[name]
            for name in IDENTITY
            if name in row and not covers(rules.free + rules.corrected, _join(key, name))
        }
        at = next((i for i, other in enumerate(left) if identity.items() <= other.items()), None)
        if at is None:
            yield f"{key or 'the CSV'} has lost the row {identity}"
            continue
        found = losses(row, left.pop(at), rules.for_row(row), key)
        yield from (f"{loss}, in {identity}" for loss in found)
        if key == "results":  # programs index these by the order of --policy
            del left[:at]


def losses(old: Any, new: Any, rules: Rules, key: str = "") -> Iterator[str]:
    """Describes each thing that a reader of `old` would miss in `new`."""
    if covers(rules.corrected, key):
        return
    if covers(rules.free, key):
        yield from _lost_types(old, new, key)
    elif type(old) is not type(new):
        yield f"{key} was {json.dumps(old)[:80]}, and is {json.dumps(new)[:80]}"
    elif isinstance(old, dict):
        for name, part in old.items():
            inner = _join(key, name)
            if name in new:
                yield from losses(part, new[name], rules, inner)
            elif not covers(rules.corrected, inner) or not any(covers([name], n) for n in new):
                yield f"{inner} is gone"
    elif isinstance(old, list) and old and isinstance(old[0], dict):
        yield from _lost_rows(old, new, key, rules)
    elif not (math.isclose(old, new, rel_tol=1e-9) if isinstance(old, float) else old == new):
        yield f"{key} was {old!r}, and is {new!r}"
