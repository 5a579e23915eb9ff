#!/usr/bin/env python3
"""Fails unless every relative link and #anchor in the top folder and docs/ resolves."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")


def prose(page: Path) -> str:
    """The page with its code blocks blanked, and its line numbers kept."""
    return FENCED.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def anchors(page: Path) -> set[str]:
    """The headings' anchors, as GitHub makes them."""
    titles = (LINK.sub("", title).lower() for title in HEADING.findall(prose(page)))
    slugs = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def fault(page: Path, link: str) -> str:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not target.exists():
        return "no such file"
    if anchor and target.suffix == ".md" and anchor not in anchors(target):
        return "no such heading"
    return ""


def main() -> int:
    os.chdir(Path(__file__).resolve().parent.parent)  # from Bazel's runfiles to the source tree
    links = broken = 0
    for page in sorted([*Path().glob("*.md"), *Path("docs").rglob("*.md")]):
        for number, line in enumerate(prose(page).splitlines(), 1):
            for link in LINK.findall(CODE.sub("", line)):
                links += 1
                if cause := fault(page, link):
                    broken += 1
                    print(f"{page}:{number}: {link}: {cause}")
    print(f"{links} links, {broken} broken")
    return 1 if broken or not links else 0


if __name__ == "__main__":
    sys.exit(main())
