"""Times calls from Python, as a user writes them. It speaks as timer.h says. Requests:

    variate|peer  sample|cdf|inverse_cdf  LAW  COUNT
    variate|peer  poisson  LOW HIGH  COUNT
"""
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats  # type: ignore[import]

import variate

Call = Callable[[], Any]

RNG = np.random.default_rng(1)

# Variate's text, NumPy's draws and SciPy's law.
LAWS: dict[str, tuple[str, Callable[[int], Any], Any]] = {
    "uniform": ("uniform()", RNG.random, stats.uniform()),
    "normal": ("normal(3, 2)", lambda n: RNG.normal(3, 2, n), stats.norm(3, 2)),
    "exponential": ("exponential(scale=3)", lambda n: RNG.exponential(3, n), stats.expon(0, 3)),
    "gamma": ("gamma(2, scale=3)", lambda n: RNG.gamma(2, 3, n), stats.gamma(2, 0, 3)),
    "beta": ("beta(2, 5)", lambda n: RNG.beta(2, 5, n), stats.beta(2, 5)),
    "student_t": ("student_t(4.5)", lambda n: RNG.standard_t(4.5, n), stats.t(4.5)),
    "integers": ("integers(1, 6)", lambda n: RNG.integers(1, 7, n), stats.randint(1, 7)),
    "poisson": ("poisson(20)", lambda n: RNG.poisson(20, n), stats.poisson(20)),
}


def ways(job: str, subject: str, count: int) -> tuple[Call, str, Call]:
    """Variate's call, then the peer's name and its call."""
    if job == "poisson":
        low, high = map(float, subject.split())
        means = np.random.default_rng(2).uniform(low, high, count)
        counts = variate.law("poisson(m)")
        return lambda: counts.sample(m=means), "NumPy poisson", lambda: RNG.poisson(means)
    text, draw, peer = LAWS[subject]
    law = variate.law(text)
    if job == "sample":
        return lambda: law.sample(count), "NumPy Generator", lambda: draw(count)
    p = np.random.default_rng(2).random(count)
    # The law is new each time, so that it has fitted nothing yet.
    if job == "inverse_cdf":
        return lambda: variate.law(text).inverse_cdf(p), "SciPy ppf", lambda: peer.ppf(p)
    x = law.inverse_cdf(p)
    return lambda: variate.law(text).cdf(x), "SciPy cdf", lambda: peer.cdf(x)


def report(method: str, call: Call, count: int) -> None:
    calls = max(1, 200_000 // count)
    times = []
    for _ in range(5):
        start = time.thread_time()
        for _ in range(calls):
            values = call()
        times.append(time.thread_time() - start)
    check = np.arctan(values + 1.0)
    each = 1e9 * min(times) / calls / count
    print(method, each, check.mean(), check.std() / count**0.5, sep="\t")


def main() -> None:
    for line in sys.stdin:
        side, job, subject, count = line.rstrip("\n").split("\t")
        own, peer_name, peer = ways(job, subject, int(count))
        method, call = (job, own) if side == "variate" else (peer_name, peer)
        report(method, call, int(count))
        print(flush=True)


if __name__ == "__main__":
    main()
