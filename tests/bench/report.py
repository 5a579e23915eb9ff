"""What each part of the benchmark returns, and Markdown tables."""

from dataclasses import dataclass
from typing import Sequence


@dataclass
class Measure:
    """A line of the summary."""

    name: str
    result: float
    unit: str = "x"

    def row(self) -> list[str]:
        result = f"{self.result:.2f}" if self.unit == "x" else f"{self.result:.0f}"
        return [self.name, result + self.unit]


@dataclass
class Part:
    text: str
    summary: list[Measure]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is text, and the others are aligned right."""
    widths = [max(3, *(len(row[i]) for row in [header, *rows])) for i in range(len(header))]

    def line(cells: Sequence[str]) -> str:
        padded = [cell.rjust(width) for cell, width in zip(cells, widths)]
        return "| " + " | ".join([cells[0].ljust(widths[0]), *padded[1:]]) + " |\n"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "".join(map(line, [header, rule, *rows]))
