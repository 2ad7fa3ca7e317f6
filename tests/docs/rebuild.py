"""Rewrites the manual's tables and its figure from the recorded studies."""

import re
from pathlib import Path

from analysis import plots
from tests.docs.records import evidence
from tests.docs.tables import TABLES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md"]
TABLE = re.compile(r"<!-- table: (\S+) -->\n((?:\|.*\n)*)")
ONLY_FIGURES = re.compile(r"([-+\d.,±()† ]|to|e-)*")


def markdown(rows):
    headers = list(rows[0])
    rule = ["--:" if all(ONLY_FIGURES.fullmatch(row[header]) for row in rows) else "---" for header in headers]
    lines = [headers, rule, *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def rebuilt(text):
    """A page with its marked tables made anew."""
    return TABLE.sub(lambda found: f"<!-- table: {found[1]} -->\n{markdown(TABLES[found[1]]())}", text)


def main():
    for page in PAGES:
        page.write_text(rebuilt(page.read_text(encoding="utf-8")), encoding="utf-8")
    (ROOT / "docs" / "copa.png").write_bytes(plots.overview(evidence("copa")).render("", "png"))


if __name__ == "__main__":
    main()
