"""Exact statistics of x, of `high` and of y = if(high, x + 1, -x), from their joint masses.

The line is cut into cells of 1/64, with a cell of almost no width around each edge for an atom.
A CDF gives each cell's mass exactly, and the midpoint rule does the rest, to about 1e-4."""

import numpy as np
from scipy import special

STEP = 1 / 64
GRID = np.arange(-80, 80 + STEP, STEP)
EDGES = (GRID[:, None] + [-1e-9, 1e-9]).ravel()
CENTRES = np.arange(-80, 80 + STEP / 2, STEP / 2)

# Each has a row for high = 0 and one for high = 1, as the masses do.
X = np.array([CENTRES, CENTRES])
HIGH = np.array([0 * CENTRES, 0 * CENTRES + 1])
Y = np.where(HIGH, X + 1, -X)


def normal_copula(u, v, rho):
    """By Owen's T function (Owen 1956)."""
    h, k = special.ndtri(u) + 1e-13, special.ndtri(v)
    root = np.sqrt(1 - rho**2)
    owen = special.owens_t(h, (k / h - rho) / root) + special.owens_t(k, (h / k - rho) / root)
    return (u + v) / 2 - owen - (h * k < 0) / 2


def clayton_copula(u, v, theta):
    return (u**-theta + v**-theta - 1) ** (-1 / theta)


def gumbel_copula(u, v, theta):
    return np.exp(-(((-np.log(u)) ** theta + (-np.log(v)) ** theta) ** (1 / theta)))


def frank_copula(u, v, theta):
    return -np.log1p(np.expm1(-theta * u) * np.expm1(-theta * v) / np.expm1(-theta)) / theta


def correlation_with_score(below):
    """Pearson's correlation of a variable with its own normal score, from its CDF at EDGES."""
    mass = np.diff(below)
    heights = np.exp(-special.ndtri(below) ** 2 / 2) / np.sqrt(2 * np.pi)
    return -CENTRES @ np.diff(heights) / np.sqrt(mass @ (CENTRES - mass @ CENTRES) ** 2)


def mean(mass, f):
    return np.sum(mass * f)


def covariance(mass, f, g):
    return mean(mass, (f - mean(mass, f)) * (g - mean(mass, g)))


def sd(mass, f):
    return np.sqrt(covariance(mass, f, f))


def moment(mass, f, order):
    z = (f - mean(mass, f)) / sd(mass, f)
    return mean(mass, z * z * (z if order == 3 else z * z))


def quantile(mass, f, p):
    cells = np.clip(np.rint((f - CENTRES[0]) * 2 / STEP), 0, len(CENTRES) - 1).astype(int)
    below = np.cumsum(np.bincount(cells.ravel(), mass.ravel(), len(CENTRES)))
    return np.interp(p, np.append(0, below), EDGES)


def shortfall(mass, f, p):
    level = quantile(mass, f, p)
    return level + mean(mass, np.maximum(f - level, 0)) / (1 - p)


def histogram(mass, f, edges, weight=1):
    return [mean(mass, weight * (low <= f) * (f < high)) for low, high in zip(edges, edges[1:])]


def explained(mass, f, axis):
    """The share of f's variance that is left once it is averaged along an axis."""
    margin = mass.sum(axis, keepdims=True)
    average = (mass * f).sum(axis, keepdims=True) / np.maximum(margin, 1e-300)
    return (sd(margin, average) / sd(mass, f)) ** 2


# Each statistic's text and its value. CUT stands where `given` goes.
STATISTICS = {
    "mean": ("mean(y CUT)", lambda m: mean(m, Y)),
    "means": ("mean([x, cos(y)] CUT)", lambda m: [mean(m, X), mean(m, np.cos(Y))]),
    "variance": ("variance(y CUT)", lambda m: sd(m, Y) ** 2),
    "ratio": ("mean(x CUT) / sd(y CUT)", lambda m: mean(m, X) / sd(m, Y)),
    "skewness": ("skewness(y CUT)", lambda m: moment(m, Y, 3)),
    "kurtosis": ("kurtosis(y CUT)", lambda m: moment(m, Y, 4)),
    "probability": ("probability((x >= 1) == high CUT)", lambda m: mean(m, (X >= 1) == HIGH)),
    "covariance": ("covariance(x, high CUT)", lambda m: covariance(m, X, HIGH)),
    "correlation": ("correlation(x, y CUT)", lambda m: covariance(m, X, Y) / sd(m, X) / sd(m, Y)),
    "quantile": ("quantile(x, [0.137, 0.613] CUT)", lambda m: quantile(m, X, [0.137, 0.613])),
    "interval": ("interval(y, 0.874 CUT)", lambda m: quantile(m, Y, [0.063, 0.937])),
    "shortfall": ("shortfall(y, 0.83 CUT)", lambda m: shortfall(m, Y, 0.83)),
    "histogram": (
        "histogram(y, [-inf, -1, 0.5, 2, 4] CUT)",
        lambda m: histogram(m, Y, [-np.inf, -1, 0.5, 2, 4]),
    ),
    "weighted_histogram": (
        "histogram(x, [-inf, 1, inf], weight=y CUT)",
        lambda m: histogram(m, X, [-np.inf, 1, np.inf], Y),
    ),
    "sensitivity": ("sensitivity(y, of=w CUT)", lambda m: explained(m, Y, 1)),
    "total_sensitivity": ("total_sensitivity(y, of=w CUT)", lambda m: 1 - explained(m, Y, 0)),
}
