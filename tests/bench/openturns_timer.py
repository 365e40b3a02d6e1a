"""Times OpenTURNS. It speaks as timer.h says.

A request is a rare event of experiments/ and a relative error. Each line gives the time to that
error, and the chance with its error. A method that ends short of the error, or beyond it, has its
time scaled by the square of the ratio. A request for sensitivity indices gives their answers too.
One for draws gives a joint law and its parameters.
"""
import math
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import openturns as ot  # type: ignore[import]

import openturns_indices

Event = Any
Simulation = Any

MOST_SECONDS = 2
BLOCK = 1000
DRAWS = 1 << 15


def event_of(law: Any, margin: str) -> Event:
    """That the margin, a formula of x0, x1 and so on, is negative."""
    model = ot.SymbolicFunction([f"x{i}" for i in range(law.getDimension())], [margin])
    return ot.ThresholdEvent(ot.CompositeRandomVector(model, ot.RandomVector(law)), ot.Less(), 0)


EVENTS: dict[str, Callable[[], Event]] = {
    "linear_failure": lambda: event_of(ot.Normal([150, 10, 15, 20, 20, 25], [10, 2, 3, 4, 4, 5]),
                                       "x0 - (x1 + x2 + x3 + x4 + x5)"),
    "series_system": lambda: event_of(ot.Normal([50, 80, 120, 29, 37, 62], [4, 6, 12, 3, 8, 5]),
                                      "min(x0 - x3, x1 - x4, x2 - x5)"),
    "failure_100d": lambda: event_of(ot.JointDistribution([ot.Exponential(1)] * 100),
                                     f"160 - ({' + '.join(f'x{i}' for i in range(100))})"),
}


def until(goal: float, simulation: Simulation) -> Simulation:
    simulation.setBlockSize(BLOCK)
    simulation.setMaximumOuterSampling(10 ** 6)
    simulation.setMaximumCoefficientOfVariation(goal)
    simulation.setMaximumTimeDuration(MOST_SECONDS)
    return simulation


def around_design_point(event: Event, goal: float) -> Simulation:
    solver = ot.AbdoRackwitz()
    solver.setStartingPoint(event.getAntecedent().getDistribution().getMean())
    solver.setMaximumCallsNumber(10 ** 5)
    form = ot.FORM(solver, event)
    form.run()
    return until(goal, ot.PostAnalyticalImportanceSampling(form.getResult()))


def directional(event: Event, goal: float) -> Simulation:
    return until(goal, ot.DirectionalSampling(event))


def subset(event: Event, goal: float) -> Simulation:
    """It takes a size for each level, and no goal."""
    simulation = ot.SubsetSampling(event)
    simulation.setBlockSize(BLOCK)
    simulation.setMaximumOuterSampling(20)
    return simulation


METHODS = {"FORM, importance sampling": around_design_point, "directional sampling": directional,
           "subset sampling": subset}


def report(method: str, event: Event, goal: float) -> None:
    ot.RandomGenerator.SetSeed(1)
    start = time.process_time()
    simulation = METHODS[method](event, goal)
    simulation.run()
    seconds = time.process_time() - start
    result = simulation.getResult()
    chance, error = result.getProbabilityEstimate(), result.getStandardDeviation()
    if chance > 0:
        print(method, 1e9 * seconds * (error / chance / goal) ** 2, chance, error, sep="\t")


def pair(correlation: float) -> Any:
    return ot.CorrelationMatrix([[1, correlation], [correlation, 1]])


def ten_correlated() -> Any:
    margins = [ot.LogNormal(1, 0.4), ot.Gumbel(2, 1), ot.WeibullMin(1, 1.7), ot.Gamma(2.5, 1),
               ot.Beta(2, 5, 0, 1), ot.Uniform(-2, 5), ot.Exponential(1), ot.Triangular(0, 0.3, 1),
               ot.Student(5), ot.Logistic(1, 2)]
    ranks = ot.CorrelationMatrix([[0.5 ** abs(i - j) for j in range(10)] for i in range(10)])
    return ot.JointDistribution(
        margins, ot.NormalCopula(ot.NormalCopula.GetCorrelationFromSpearmanCorrelation(ranks)))


LAWS: dict[str, Callable[..., Any]] = {
    "ten_correlated": ten_correlated,
    "normal_copula": lambda correlation: ot.NormalCopula(pair(correlation)),
    "t_copula": lambda correlation, df: ot.StudentCopula(df, pair(correlation)),
    "clayton_copula": ot.ClaytonCopula,
    "gumbel_copula": ot.GumbelCopula,
    "frank_copula": ot.FrankCopula,
}


def report_draws(law: Any) -> None:
    """The check is of a copula's last element, and else of the sum."""
    ot.RandomGenerator.SetSeed(1)
    times = []
    for _ in range(3):
        start = time.process_time()
        sample = law.getSample(DRAWS)
        times.append(time.process_time() - start)
    draws = np.asarray(sample)
    check = np.arctan((draws[:, -1] if law.isCopula() else draws.sum(axis=1)) + 1)
    print("getSample", 1e9 * min(times) / DRAWS, check.mean(), check.std() / math.sqrt(DRAWS),
          sep="\t")


def main() -> None:
    ot.TBB.Disable()
    ot.Log.Show(ot.Log.NONE)
    for line in sys.stdin:
        job, *fields = line.split()
        numbers = list(map(float, fields))
        if job in LAWS:
            report_draws(LAWS[job](*numbers))
        elif job in openturns_indices.MODELS:
            openturns_indices.report(job, numbers[0], numbers[1:])
        else:
            for method in METHODS:
                report(method, EVENTS[job](), numbers[0])
        print(flush=True)


if __name__ == "__main__":
    main()
