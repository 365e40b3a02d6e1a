"""Rewrites the figures in docs/performance.md, and its chart, from a saved run."""
import re
import sys
from itertools import groupby
from pathlib import Path

import chart
from results import HEADINGS, Results, Row, load


def table(rows: list[Row]) -> str:
    lines = [HEADINGS, ["---", "--:", "--:", "---", "--:", "--:", "--:", "---"],
             *(row.cells() for row in rows)]
    remarks = [f"\nNot counted in `{row.name}`: {row.remark}." for row in rows if row.remark]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "".join(remarks)


def headline(results: Results) -> str:
    return f"{results.headline()}\n\nMeasured on {results.machine}"


def shortfalls(results: Results) -> str:
    missed = sorted((row for row in results.rows if row.falls_short), key=lambda row: row.ratios)
    names = ", ".join(f"`{row.name}`" for row in missed)
    return f"{len(missed)} of {len(results.rows)} rows miss their aim. Worst ratio first: {names}."


def tables(results: Results) -> str:
    return "\n\n".join(f"### {title}\n\n{table(list(rows)).strip()}"
                       for title, rows in groupby(results.rows, key=lambda row: row.group))


def main() -> None:
    results, docs = load(Path(sys.argv[1])), Path(sys.argv[2])
    page = (docs / "performance.md").read_text()
    for part in headline, shortfalls, tables:
        start, end = f"<!-- {part.__name__} -->", "<!-- end -->"
        page = re.sub(f"{start}.*?{end}", lambda _: f"{start}\n{part(results)}\n{end}", page,
                      flags=re.DOTALL)
    (docs / "performance.md").write_text(page)
    (docs / "performance.svg").write_text(chart.draw(results.standard))


if __name__ == "__main__":
    main()
