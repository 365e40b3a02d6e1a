"""Posteriors on made-up data: the time for each effective draw of the worst value, with warm-up."""
import json
import math
from collections.abc import Callable
from pathlib import Path
from random import Random

import stan
from commands import EXPERIMENTS, timed
from jobs import Group, Job
from measure import Timing, output_of

FOLDER = Path("tests/bench/posteriors")
Table = dict[str, list[float]]


def predictors(random: Random, rows: int, count: int, correlation: float) -> Table:
    """Each is correlated with the one before it."""
    table = {"x1": [random.gauss() for _ in range(rows)]}
    for k in range(1, count):
        table[f"x{k + 1}"] = [correlation * x + math.sqrt(1 - correlation ** 2) * random.gauss()
                              for x in table[f"x{k}"]]
    return table


def predictions(random: Random, table: Table) -> list[float]:
    slopes = [random.gauss() / math.sqrt(len(table)) for _ in table]
    return [1 + sum(b * x for b, x in zip(slopes, row)) for row in zip(*table.values())]


def linear(rows: int) -> Callable[[Random], Table]:
    def make(random: Random) -> Table:
        table = predictors(random, rows, 10, 0.99)
        return table | {"y": [random.gauss(mean, 2) for mean in predictions(random, table)]}
    return make


def chance(random: Random, log_odds: float) -> int:
    return int(random.random() * (1 + math.exp(-log_odds)) < 1)


def logistic(random: Random) -> Table:
    table = predictors(random, 1500, 60, 0.8)
    return table | {"y": [chance(random, eta) for eta in predictions(random, table)]}


def grouped(random: Random) -> Table:
    """Some groups have a row or two, and some dozens."""
    effects = [random.gauss(-0.5, 0.6) for _ in range(120)]
    groups = [int(120 * random.random() ** 2) for _ in range(1200)]
    x = [random.gauss() for _ in groups]
    return {"group": [g + 1 for g in groups], "x": x,
            "y": [chance(random, effects[g] + 0.7 * v) for g, v in zip(groups, x)]}


def volatility(random: Random) -> Table:
    levels = [0.0]
    for _ in range(299):
        levels.append(random.gauss(0.93 * levels[-1], 0.3))
    return {"y": [random.gauss(0, math.exp(level / 2)) for level in levels]}


def prepare(model: str, name: str, make: Callable[[Random], Table]) -> Path:
    """A folder with the experiment and its data, which are made once."""
    folder = FOLDER / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.yaml").write_text((EXPERIMENTS / f"{model}.yaml").read_text())
    if not (folder / "data.csv").exists():
        table = make(Random(1))
        lines = (",".join(f"{value:.6g}" for value in row) for row in zip(*table.values()))
        (folder / "data.csv").write_text("\n".join([",".join(table), *lines, ""]))
    return folder


def variate(folder: Path, isa: str, samples: int = stan.DRAWS, rows: int = 1) -> Timing:
    command = ["./variate", "run", str(folder / "run.yaml"), "--seed", "1", "--threads", "1",
               "--samples", str(samples)]
    summaries = json.loads(output_of([*command, "--json"], isa))["summaries"]
    least = min(summary["mean"]["ess"] for summary in summaries.values())
    return timed(command, isa, least * rows)


def beside_stan(model: str, metric: str, make: Callable[[Random], Table]) -> Job:
    return Job(model, 4, lambda isa: variate(prepare(model, model, make), isa),
               lambda: stan.timings(model, metric, prepare(model, model, make)))


def for_each_row(rows: int, isa: str) -> float:
    return variate(prepare("linear_regression", f"rows_{rows}", linear(rows)), isa, 2000, rows).cost


GROUPS = [
    Group("Posteriors, for each effective draw", [
        beside_stan("linear_regression", "dense", linear(3000)),
        beside_stan("logistic_regression", "dense", logistic),
        beside_stan("grouped_logistic", "diag", grouped),
        beside_stan("volatility", "diag", volatility),
        Job("each_of_1e5_rows", 1, lambda isa: Timing("Variate", for_each_row(10 ** 5, isa)),
            itself=lambda isa: Timing("Variate on 1e3 rows", for_each_row(10 ** 3, isa))),
    ]),
]
