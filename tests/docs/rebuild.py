"""Rewrites the manual's tables and its figure from the recorded studies."""

import os
import re
from functools import partial
from pathlib import Path

from analysis import plots
from tests.docs.records import evidence
from tests.docs.tables import TABLES, TABLES_OF_REAL_DATA

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs" / "results.md"]
TABLE = re.compile(r"<!-- table: (\S+) -->\n((?:\|.*\n)*)")
ONLY_FIGURES = re.compile(r"([-+\d.,±()† ]|to|e-)*")


def markdown(rows):
    headers = list(rows[0])
    rule = ["--:" if all(ONLY_FIGURES.fullmatch(row[header]) for row in rows) else "---" for header in headers]
    lines = [headers, rule, *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def rebuilt(text, tables):
    """A page with these of its marked tables made anew."""

    def table(found):
        name = found[1]
        return f"<!-- table: {name} -->\n{markdown(tables[name]())}" if name in tables else found[0]

    return TABLE.sub(table, text)


def main():
    tables = dict(TABLES)
    if data := os.environ.get("PLAUSIBILITY_DATA"):
        tables |= {name: partial(rows, Path(data)) for name, rows in TABLES_OF_REAL_DATA.items()}
    for page in PAGES:
        page.write_text(rebuilt(page.read_text(encoding="utf-8"), tables), encoding="utf-8")
    (ROOT / "docs" / "paper-seeds.png").write_bytes(plots.seeds(evidence("paper")).render("", "png"))


if __name__ == "__main__":
    main()
