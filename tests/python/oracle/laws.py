"""Random laws, each as Variate's text beside its CDF from SciPy.

Every law has a parameter `a` between 1 and 2, in which it is smooth, and a tail no heavier than
an exponential's. Its atoms, jumps and ends are multiples of 1/64. In its text, X stands for the
variable's own name."""

from collections import namedtuple

import numpy as np
from scipy import special, stats

# cdf(t, a) is never asked for at an atom. `features` names what the text uses.
Law = namedtuple("Law", "text cdf features")

TINY = 1e-11


def gamma_cdf(shape, t):
    return special.gammainc(shape, np.maximum(t, 0))


def counts(mass):
    """The CDF of the law on 0, 1, 2, ... that is proportional to mass(k, a)."""

    def cdf(t, a):
        sums = np.cumsum(np.append(0, mass(np.arange(100), a)))
        return sums[np.clip(np.floor(t) + 1, 0, 100).astype(int)] / sums[-1]

    return cdf


def poisson_sum_of_exponentials(t, a):
    # Twice the sum is a noncentral chi-square with no degrees of freedom (Siegel 1979).
    t = np.asarray(t)
    inside = (t > 0) & (t < 60)
    cdf = np.array(t > 0, float)
    cdf[inside] = 1 - special.chndtr(2 * a, 2, 2 * t[inside])
    return cdf


def unit(t):
    return np.clip(t, 0, 1)


CONTINUOUS = [
    ("normal(a, 1)", lambda t, a: special.ndtr(t - a)),
    ("normal(0.5, a)", lambda t, a: special.ndtr((t - 0.5) / a)),
    ("exponential(rate=a)", lambda t, a: -np.expm1(-a * np.maximum(t, 0))),
    ("gamma(a + 1)", lambda t, a: gamma_cdf(a + 1, t)),
    ("weibull(a + 1, 2)", lambda t, a: -np.expm1(-((np.maximum(t, 0) / 2) ** (a + 1)))),
    ("logistic(a, 0.5)", lambda t, a: special.expit(2 * (t - a))),
    ("gumbel(a, 0.5)", lambda t, a: np.exp(-np.exp(np.minimum(2 * (a - t), 50)))),
    ("beta(a + 1, 2, upper=4)", lambda t, a: special.betainc(a + 1, 2, unit(t / 4))),
    ("uniform(-1, 3)", lambda t, a: unit((t + 1) / 4)),
]
DISCRETE = [
    ("poisson(2 * a)", counts(lambda k, a: stats.poisson.pmf(k, 2 * a))),
    ("binomial(6, a / 3)", counts(lambda k, a: stats.binom.pmf(k, 6, a / 3))),
    ("geometric(a / 2.25)", counts(lambda k, a: stats.geom.pmf(k, a / 2.25))),
    ("categorical([a, 1, 0, 2])", counts(lambda k, a: a * (k == 1) + (k == 2) + 2 * (k == 4))),
]
DENSITIES = [
    ("pdf(X^a * exp(-X), lower=0, normalize=true)", lambda t, a: gamma_cdf(a + 1, t)),
    ("log_pdf(-a * X^2 / 2, normalize=true)", lambda t, a: special.ndtr(t * np.sqrt(a))),
    (
        "pdf(1 + a * X, 0, 3, normalize=true)",
        lambda t, a: unit(t / 3) * (1 + 1.5 * a * unit(t / 3)) / (1 + 1.5 * a),
    ),
]
MASSES = [
    ("pmf(1 / (X + a), 0, 5, normalize=true)", counts(lambda k, a: (k <= 5) / (k + a))),
    ("log_pmf(-a * X^2 / 8, normalize=true)", counts(lambda k, a: np.exp(-a * k**2 / 8))),
]
SUMS = [
    ("compound(poisson(a), exponential())", poisson_sum_of_exponentials),
    ("compound(2, gamma(a))", lambda t, a: gamma_cdf(2 * a, t)),
    ("compound(poisson(6), bernoulli(a / 3))", counts(lambda k, a: stats.poisson.pmf(k, 2 * a))),
]
FAMILIES = [
    (CONTINUOUS, {"continuous"}, 5),
    (DISCRETE, {"discrete"}, 3),
    (DENSITIES, {"continuous", "pdf"}, 2),
    (MASSES, {"discrete", "pdf"}, 1),
    (SUMS, {"compound"}, 1),
]


def simple(random):
    rows, features, _ = random.choices(FAMILIES, [weight for *_, weight in FAMILIES])[0]
    return Law(*random.choice(rows), features)


def ends(random, law):
    """One or two ends, between which the law has much of its mass and more than one value."""
    points = np.arange(-12, 12, 0.25)
    below = np.array([law.cdf(points + TINY, a) for a in (1, 2)])
    strictly = np.array([law.cdf(points - TINY, a) for a in (1, 2)])
    lower = points[below.max(0) < 0.45][-random.randint(1, 3)]
    upper = points[strictly.min(0) > 0.55][random.randint(0, 2)]
    return random.choice([(lower, np.inf), (-np.inf, upper), (lower, upper)])


def restricted(cdf, lower, upper):
    def between(t, a):
        first, last = cdf(np.clip([lower - TINY, upper + TINY], -1e3, 1e3), a)
        return unit((cdf(t, a) - first) / (last - first))

    return between


def truncated(random, law):
    lower, upper = ends(random, law)
    text = f"truncated({law.text}, {lower}, {upper})"
    return Law(text, restricted(law.cdf, lower, upper), law.features | {"truncated"})


def censored(random, law):
    lower, upper = ends(random, law)
    return Law(
        f"censored({law.text}, {lower}, {upper})",
        lambda t, a: np.where(t < lower, 0, np.where(t > upper, 1, law.cdf(t, a))),
        law.features | {"censored"},
    )


def mixture(random, law):
    other = simple(random)
    for _ in range(2):  # So that most mixtures have a density.
        other = other if other.features & law.features - {"pdf"} else simple(random)
    return Law(
        f"mixture([a, 1], {law.text}, {other.text})",
        lambda t, a: (a * law.cdf(t, a) + other.cdf(t, a)) / (a + 1),
        law.features | other.features | {"mixture"},
    )


def shifted(random, law):
    shift, factor = random.choice([-2, 0.25, 1]), random.choice([-1, 0.5, 1, 2])

    def cdf(t, a):
        below = law.cdf((t - shift) / factor, a)
        return below if factor > 0 else 1 - below

    return Law(f"{shift} + {factor} * ({law.text})", cdf, law.features | {"shifted"})


def composed(random):
    law = simple(random)
    for wrap in random.sample([truncated, censored, mixture, shifted], random.randint(0, 2)):
        law = wrap(random, law)
    return law
