"""Times OpenTURNS on first-order and total indices, for openturns_timer.py.

Its own errors do not hold for Sobol points, so they come from 8 random shifts, as in SciPy's
qmc_quad. Each estimator gets the least power of two of points that meets the goal, and only that
last run is timed. A single design gives no error, so its size is chosen by the known answers, and
it is marked as approximate.
"""
import time
from typing import Any

import numpy as np
import openturns as ot  # type: ignore[import]

SHIFTS = 8
MOST_POINTS = 1 << 17

G_FACTORS = [f"(abs(4 * x{i} - 2) + {a}) / {1 + a}"
             for i, a in enumerate([0, 1, 4.5, 9, 99, 99, 99, 99])]
MODELS = {
    "ishigami": ([ot.Uniform(-np.pi, np.pi)] * 3,
                 "sin(x0) + 7 * sin(x1)^2 + 0.1 * x2^4 * sin(x0)"),
    "sobol_g": ([ot.Uniform(0, 1)] * 8, " * ".join(G_FACTORS)),
}
ESTIMATORS = ["Saltelli", "Jansen", "Martinez", "MauntzKucherenko"]


def evaluate(job: str, size: int) -> tuple[Any, Any]:
    laws, formula = MODELS[job]
    points = ot.LowDiscrepancyExperiment(ot.SobolSequence(), ot.JointDistribution(laws), size)
    points.setRandomize(True)
    design = ot.SobolIndicesExperiment(points).generate()
    return design, ot.SymbolicFunction([f"x{i}" for i in range(len(laws))], [formula])(design)


def indices(estimator: str, evaluated: tuple[Any, Any], size: int) -> list[float]:
    analysis = getattr(ot, f"{estimator}SensitivityAlgorithm")(*evaluated, size)
    return [*analysis.getFirstOrderIndices(), *analysis.getTotalOrderIndices()]


def seconds(job: str, estimator: str, size: int) -> float:
    start = time.process_time()
    indices(estimator, evaluate(job, size), size)
    return time.process_time() - start


def report(job: str, goal: float, truths: list[float]) -> None:
    ot.RandomGenerator.SetSeed(1)
    sizes: dict[tuple[str, int], int] = {}  # for each estimator and number of shifts
    size = 256
    while size < MOST_POINTS and not any(shifts == 1 for _, shifts in sizes):
        size *= 2
        designs = (evaluate(job, size) for _ in range(SHIFTS))
        found = np.array([[indices(name, design, size) for name in ESTIMATORS]
                          for design in designs])
        errors = {SHIFTS: found.std(axis=0, ddof=1) / np.sqrt(SHIFTS),
                  1: np.sqrt(np.mean((found - truths) ** 2, axis=0))}
        for shifts, of_each in errors.items():
            for name, error in zip(ESTIMATORS, of_each.max(axis=1)):
                if error <= goal:
                    sizes.setdefault((name, shifts), size)
    for (name, shifts), size in sizes.items():
        best = min(seconds(job, name, size) for _ in range(5))
        way = f"{shifts} x {size} points" if shifts > 1 else f"{size} points, approximate,"
        print(f"{name}, {way}", 1e9 * best * shifts, sep="\t")
