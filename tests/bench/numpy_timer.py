"""Times NumPy or SciPy, whichever the argument names. It speaks as timer.h says."""
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, Generator
from scipy import integrate, special, stats  # type: ignore[import]
from scipy.stats import sampling  # type: ignore[import]

# An array, or a number that broadcasts as one.
Array = Any
Way = tuple[str, Callable[[], Array]]

N = 1 << 15
OUT = np.empty(N)
WIGGLE_TOP = 4.36456
INTEGRAL = (math.sqrt(math.pi) / 2 * math.erf(1)) ** 5
ROOT = np.linalg.cholesky(0.5 ** abs(np.subtract.outer(np.arange(10), np.arange(10)))).T.copy()


def wiggle(x: Array, library: Any = np) -> Array:
    return 1 + library.sin(6 * x) ** 2 + 3 * (library.cos(x) * library.sin(4 * x)) ** 2


def moved(x: Array, location: Array, scale: Array) -> Array:
    """In place, and only as far as needed."""
    if np.ndim(scale) > 0 or scale != 1:
        x *= scale
    if np.ndim(location) > 0 or location != 0:
        x += location
    return x


def rejection(g: Generator) -> Array:
    x = g.standard_normal(out=OUT)
    return x[WIGGLE_TOP * g.random(N) < wiggle(x)]


def bell(points: Array) -> Array:
    return np.exp(-np.einsum("i...,i...->...", points, points))


def integrate_plainly(g: Generator) -> Array:
    values = bell(g.random((5, N // 4)))
    values.sum(), values @ values  # the estimate and its error
    return values


def dirichlet(g: Generator, first: Array) -> Array:
    parts = np.stack([g.standard_gamma(shape, N) for shape in (first, 1, 2, 3, 4)])
    return (parts / parts.sum(axis=0)).T


def compound(g: Generator, mean: Array, sdlog: float) -> Array:
    """As many years at a time as have about N claims."""
    years = int(N / np.mean(mean))
    counts = g.poisson(mean[:years] if np.ndim(mean) > 0 else mean, years)
    ends = np.cumsum(counts)
    claims = moved(g.standard_normal(ends[-1] + 1), 0, sdlog)
    np.exp(claims, out=claims)
    claims[-1] = 0
    return np.add.reduceat(claims, ends - counts) * (counts > 0)


def multivariate_t(g: Generator, df: Array) -> Array:
    df = df[:N // 10] if np.ndim(df) > 0 else df
    normals = g.standard_normal((N // 10, 10)) @ ROOT
    return normals * np.sqrt(df / g.chisquare(df, N // 10))[:, None]


def sphere(g: Generator, dimension: int) -> Array:
    x = g.standard_normal((dimension, N // dimension))
    return (x / np.sqrt(np.einsum("ij,ij->j", x, x))).T


def skew_normal(g: Generator, shape: Array) -> Array:
    x = moved(np.abs(g.standard_normal(out=OUT), out=OUT), g.standard_normal(N), shape)
    return moved(x, 0, 1 / np.sqrt(1 + shape * shape))


def rice(g: Generator, distance: Array) -> Array:
    return np.sqrt(moved(g.standard_normal(out=OUT), distance, 1) ** 2 + g.standard_normal(N) ** 2)


def whole(x: Array) -> Array:
    return np.asarray(x).astype(int)


LAWS: dict[str, Callable[..., Array]] = {
    "uniform": lambda g, a, b: moved(g.random(out=OUT), a, b - a),
    "normal": lambda g, a, b: moved(g.standard_normal(out=OUT), a, b),
    "lognormal": lambda g, a, b: np.exp(moved(g.standard_normal(out=OUT), a, b), out=OUT),
    "exponential": lambda g, a: moved(g.standard_exponential(out=OUT), 0, a),
    "gamma": lambda g, a: g.standard_gamma(a, out=OUT),
    "beta": lambda g, a, b: g.beta(a, b, N),
    "chi_squared": lambda g, a: g.chisquare(a, N),
    "student_t": lambda g, a: g.standard_t(a, N),
    "fisher_f": lambda g, a, b: g.f(a, b, N),
    "cauchy": lambda g, a, b: moved(g.standard_cauchy(N), a, b),
    "laplace": lambda g, a, b: g.laplace(a, b, N),
    "logistic": lambda g, a, b: g.logistic(a, b, N),
    "gumbel": lambda g, a, b: moved(np.log(g.standard_exponential(out=OUT), out=OUT), a, -b),
    "weibull": lambda g, a: np.power(g.standard_exponential(out=OUT), 1 / a, out=OUT),
    "pareto": lambda g, a: np.exp(moved(g.standard_exponential(out=OUT), 0, 1 / a), out=OUT),
    "rayleigh": lambda g, a: g.rayleigh(a, N),
    "triangular": lambda g, a: g.triangular(0, a, 1, N),
    "arcsine": lambda g, a, b: moved(np.sin(np.pi / 2 * g.random(out=OUT)) ** 2, a, b - a),
    "inverse_gamma": lambda g, a: 1 / g.standard_gamma(a, out=OUT),
    "inverse_gaussian": lambda g, a, b: g.wald(a, b, N),
    "von_mises": lambda g, a: g.vonmises(0, a, N),
    "skew_normal": skew_normal,
    "rice": rice,
    "noncentral_chi_squared": lambda g, a, b: g.noncentral_chisquare(a, b, N),
    "voigt": lambda g, a, b: moved(g.standard_cauchy(N), g.normal(0, a, N), b),
    "beta_binomial": lambda g, a, b, c: g.binomial(whole(a), g.beta(b, c, N)),
    "bernoulli": lambda g, a: g.random(out=OUT) < a,
    "binomial": lambda g, a, b: g.binomial(whole(a), b, N),
    "poisson": lambda g, a: g.poisson(a, N),
    "geometric": lambda g, a: g.geometric(a, N),
    "negative_binomial": lambda g, a, b: g.negative_binomial(a, b, N),
    "hypergeometric": lambda g, a, b, c: g.hypergeometric(whole(a), whole(b), whole(c), N),
    "zipf": lambda g, a: g.zipf(a, N),
    "integers": lambda g, a, b: g.integers(whole(a), whole(b), N, endpoint=True),
    "empirical": lambda g: g.choice(np.arange(1.0, 101), N),
    "multivariate_normal": lambda g: g.standard_normal((N // 10, 10)) @ ROOT,
    "multivariate_t": multivariate_t,
    "sphere_3": lambda g: sphere(g, 3),
    "sphere_10": lambda g: sphere(g, 10),
    "dirichlet": dirichlet,
    "multinomial": lambda g, a: g.multinomial(whole(a), [0.1, 0.15, 0.2, 0.25, 0.3], N),
    "compound": compound,
    "rejection": rejection,
    "integrate": integrate_plainly,
}
ENGINES = {"mt19937": MT19937, "pcg64": PCG64}


def mass(g: Generator) -> Array:
    """JCGM 101:2008, 9.3. A block at a time, which stays in cache."""
    air, weight, reference = (g.uniform(low, high, N)
                              for low, high in ((1.1, 1.3), (7000, 9000), (7950, 8050)))
    total = g.normal(100000, 0.05, N) + g.normal(1.234, 0.02, N)
    return total * (1 + (air - 1.2) * (1 / weight - 1 / reference)) - 100000


def mass_moments(g: Generator, draws: int) -> Array:
    blocks = (mass(g) for _ in range(draws // N))
    return [(x.sum(), x @ x) for x in blocks]


def mass_interval(g: Generator, draws: int) -> Array:
    x = np.concatenate([mass(g) for _ in range(draws // N)])
    x.sort()
    inside = int(0.95 * len(x))
    return x.mean(), x.std(), np.argmin(x[inside:] - x[:-inside])


def summary(g: Generator, draws: int) -> Array:
    x = g.standard_normal(draws)
    return x.mean(), x.std(), np.quantile(x, [0.025, 0.5, 0.975]), np.histogram(x, 20)


def pi(g: Generator, draws: int) -> Array:
    return sum(np.count_nonzero(g.random(N) ** 2 + g.random(N) ** 2 < 1) for _ in range(draws // N))


def paths(g: Generator, draws: int) -> Array:
    def payoffs() -> Array:
        prices = np.exp(np.cumsum(g.normal(0, 0.01, (128, 250)), axis=1))
        return np.maximum(prices.mean(axis=1) - 1, 0)

    return sum(payoffs().sum() for _ in range(draws // 128))


def binary(g: Generator, draws: int) -> Array:
    with open(os.devnull, "wb") as nowhere:
        for _ in range(draws // N):
            nowhere.write(g.standard_normal(out=OUT).data)


# Timed as one call each. The parameter is the number of draws.
EXPERIMENTS = {job.__name__: job
               for job in (mass_moments, mass_interval, summary, pi, paths, binary)}


def numpy_ways(job: str, parameters: list[Array]) -> Iterator[Way]:
    if job in ENGINES:
        own = Generator(ENGINES[job](1))
        yield ENGINES[job].__name__, lambda: own.random(out=OUT)
    if job in EXPERIMENTS:
        yield "SFC64", lambda: [EXPERIMENTS[job](Generator(SFC64(1)), int(parameters[0]))]
    for engine in (SFC64, PCG64DXSM) if job in LAWS else ():
        g = Generator(engine(1))
        yield engine.__name__, lambda: LAWS[job](g, *parameters)


class Wiggle:
    def pdf(self, x: float) -> Array:
        return math.exp(-x * x / 2) * wiggle(x, math) if abs(x) < 40 else 0.0


def quasi(points: int) -> Array:
    return integrate.qmc_quad(bell, np.zeros(5), np.ones(5), n_points=points,
                              qrng=stats.qmc.Sobol(5, seed=1))


# The laws that NumPy lacks.
SCIPY_LAWS: dict[str, Callable[..., Any]] = {
    "pert": lambda a: stats.beta(1 + 4 * a, 5 - 4 * a),
    "trapezoid": lambda a: stats.trapezoid(a / 3, 2 / 3, scale=3),
    "log_uniform": stats.loguniform,
    "gev": lambda a: stats.genextreme(-a),
    "generalized_pareto": stats.genpareto,
    "log_logistic": stats.fisk,
    "burr": stats.burr12,
    "crystal_ball": stats.crystalball,
    "binned": lambda: stats.rv_histogram((np.arange(1.0, 101), np.arange(101.0))),
}


def scipy_ways(job: str, parameters: list[Array]) -> Iterator[Way]:
    g = Generator(SFC64(1))
    if job in SCIPY_LAWS:
        law = SCIPY_LAWS[job](*parameters)
        yield "rvs, SFC64", lambda: law.rvs(size=N, random_state=g)
    if job == "inversion":
        table = sampling.NumericalInversePolynomial(Wiggle(), center=0, random_state=g)
        yield "PINV, SFC64", lambda: table.rvs(N)
    if job == "inversion_setup":
        yield "PINV", lambda: [sampling.NumericalInversePolynomial(Wiggle(), center=0)]
    if job == "stable":
        yield "levy_stable, SFC64", lambda: stats.levy_stable.rvs(*parameters, size=N,
                                                                  random_state=g)
    if job == "normal_tail":
        yield "ndtri, SFC64", lambda: -special.ndtri(special.ndtr(-parameters[0]) * g.random(N))
    if job == "multivariate_t":
        law = stats.multivariate_t(shape=ROOT.T @ ROOT, df=parameters[0], seed=g)
        yield "multivariate_t, SFC64", lambda: law.rvs(N // 10)
    if job.startswith("sphere_") and hasattr(stats, "uniform_direction"):
        size = int(job.removeprefix("sphere_"))
        yield "uniform_direction, SFC64", lambda: stats.uniform_direction.rvs(size, N // size, g)
    if job == "sobol" and hasattr(integrate, "qmc_quad"):
        points = 1024
        while quasi(points).standard_error > parameters[0] * INTEGRAL:
            points *= 2
        yield "qmc_quad", lambda: [quasi(points)]


def report(method: str, fill: Callable[[], Array]) -> None:
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.01:
        start = time.thread_time()
        draws = fill()
        times.append(time.thread_time() - start)
    numbers = [1e9 * min(times) / len(draws)]
    if isinstance(draws, np.ndarray):
        check = np.arctan(draws.reshape(len(draws), -1)[:, -1] + 1.0)
        numbers += [check.mean(), check.std() / math.sqrt(len(check))]
    print(method, *map(float, numbers), sep="\t")


def read_parameter(field: str) -> Array:
    ends = [float(word) for word in field.split()]
    return ends[0] if len(ends) == 1 else np.random.default_rng(1).uniform(ends[0], ends[1], N)


def main() -> None:
    ways = {"numpy": numpy_ways, "scipy": scipy_ways}[sys.argv[1]]
    for line in sys.stdin:
        job, *fields = line.rstrip("\n").split("\t")
        for method, fill in ways(job, [read_parameter(field) for field in fields]):
            report(method, fill)
        print(flush=True)


if __name__ == "__main__":
    main()
