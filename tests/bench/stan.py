"""Times CmdStan, whose folder is in $CMDSTAN, at its defaults but for the metric."""
import csv
import json
import os
import re
import time
from pathlib import Path

from measure import HERE, Timing, absent, output_of

CHAINS, DRAWS = 4, 10000


def build(model: str, folder: Path) -> Path:
    program = (folder / model).resolve()
    text = (HERE / "stan" / f"{model}.stan").read_text()
    source = program.with_suffix(".stan")
    if not source.exists() or source.read_text() != text:
        source.write_text(text)
    output_of(["make", "-s", "-C", os.environ["CMDSTAN"], "STAN_NO_RANGE_CHECKS=true",
               "STANCFLAGS=--O1", "CXXFLAGS_OPTIM=-march=native", str(program)])
    return program


def write_data(folder: Path) -> None:
    """The columns x1, x2, ... make the matrix X."""
    with (folder / "data.csv").open() as file:
        names, *cells = csv.reader(file)
    rows = [[json.loads(cell) for cell in row] for row in cells]
    count = sum(bool(re.fullmatch(r"x\d+", name)) for name in names)
    columns = {name: [row[k] for row in rows] for k, name in enumerate(names)}
    (folder / "data.json").write_text(json.dumps(
        columns | {"N": len(rows), "K": count, "X": [row[:count] for row in rows]}))


def least_effective(files: list[str], folder: Path) -> float:
    """Of what the experiment has too: not the sampler's own columns, or those named z."""
    summary = folder / "summary.csv"
    summary.unlink(missing_ok=True)
    output_of([f"{os.environ['CMDSTAN']}/bin/stansummary", "-c", str(summary), *files])
    with summary.open() as file:
        return min(float(row["ESS_bulk"]) for row in csv.DictReader(file)
                   if not re.match(r"#|z\[|.*__$", row["name"]))


def timings(model: str, metric: str, folder: Path) -> list[Timing]:
    if "Stan" in absent:
        return []
    program = build(model, folder)
    write_data(folder)
    files = [str(folder / f"draws{chain}.csv") for chain in range(CHAINS)]
    start = time.perf_counter_ns()
    for chain, file in enumerate(files):
        output_of([str(program), "sample", f"num_samples={DRAWS // CHAINS}", "algorithm=hmc",
                   f"metric={metric}_e", f"id={chain + 1}", "data", f"file={folder}/data.json",
                   "random", "seed=1", "output", f"file={file}", "refresh=0"])
    spent = time.perf_counter_ns() - start
    return [Timing(f"Stan, {metric} metric", spent / least_effective(files, folder))]
