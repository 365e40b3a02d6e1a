"""Turns the output of `make calibrate` into the table of docs/calibration.md."""
import re
import sys
from collections import defaultdict
from typing import NamedTuple

LINE = re.compile(r"(.+?)  +(\S.*?) +covered +(\S+)% .* flagged +(\S+)%")
WIDER_THAN_NEEDED = 97


class Estimate(NamedTuple):
    name: str
    covered: float
    flagged: float


def coverage(estimates: list[Estimate]) -> str:
    if not estimates:
        return ""
    covered = [estimate.covered for estimate in estimates]
    low, high = f"{min(covered):.1f}", f"{max(covered):.1f}"
    names = dict.fromkeys(f"`{estimate.name.partition('[')[0]}`" for estimate in estimates)
    return f"{low if low == high else f'{low} to {high}'}: {', '.join(names)}"


def row(title: str, estimates: list[Estimate]) -> str:
    usual = [estimate for estimate in estimates if estimate.covered <= WIDER_THAN_NEEDED]
    wide = [estimate for estimate in estimates if estimate.covered > WIDER_THAN_NEEDED]
    flagged = max(estimate.flagged for estimate in estimates)
    return f"| {title} | {coverage(usual)} | {coverage(wide)} | {flagged:.2f} |"


def main() -> None:
    experiments = defaultdict(list)
    for title, name, covered, flagged in LINE.findall(sys.stdin.read()):
        experiments[title].append(Estimate(name, float(covered), float(flagged)))
    if not experiments:
        sys.exit("the calibration printed no results")
    print(f"| experiment | covered | covered over {WIDER_THAN_NEEDED}% | not reliable, at most |")
    print("| --- | --- | --- | --: |")
    for title in sorted(experiments):
        print(row(title, experiments[title]))


if __name__ == "__main__":
    main()
