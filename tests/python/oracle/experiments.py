"""Random experiments that know their own answers.

Each has a variable x with a random law, whose parameter `a` is fixed, swept or drawn, and a
normal w that may depend on x. Every other feature changes either how x is written or the joint
masses of x and `high`, which says whether w is above a level."""

from random import Random

import numpy as np
from scipy import special, stats

import exact
import laws
from exact import HIGH, X, Y

METHODS = ["monte_carlo", "sobol", "latin_hypercube", "adaptive", "metropolis", "gibbs"]
ENGINES = ["pcg64", "philox", "mt19937", "ranlux++", "ranlxd2"]
QUANTILES = {"sobol", "latin_hypercube", "inversion", "dependent"}
LEVEL = -0.25

# These take seconds, and are left out for that alone. Their pairs still meet elsewhere.
SLOW = [
    {"pdf", "drawn", "mixture"},
    {"pdf", "drawn", "process"},
    {"truncated", "mixture", "process"},
    {"pdf", "drawn", "adaptive"},
    {"truncated", "mixture", "metropolis"},
    {"mixture", "dependent", "drawn"},
    {"mixture", "dependent", "pdf"},
    {"pdf", "drawn", "dependent", "metropolis"},
]

NODES, WEIGHTS = np.polynomial.legendre.leggauss(4)
# The variables that draw `a`, and its distances above the constant b with their weights.
PARAMETERS = [
    ({"k": "bernoulli(0.3)", "a": "b + k / 2"}, [(0, 0.7), (0.5, 0.3)]),
    ({"a": "uniform(b, b + 0.5)"}, list(zip((NODES + 1) / 4, WEIGHTS / 2))),
]
COPULAS = [
    (exact.normal_copula, -0.6),
    (exact.clayton_copula, 2),
    (exact.gumbel_copula, 1.5),
    (exact.frank_copula, -4),
]
DATA = [
    ("normal(y, 3)", [0.5, 2], lambda: stats.norm.pdf(0.5, Y, 3) * stats.norm.pdf(2, Y, 3)),
    ("bernoulli(inv_logit(x))", [1, 0, 1], lambda: special.expit(X) ** 2 * special.expit(-X)),
    ("censored(normal(x, 2), upper=1)", 1, lambda: special.ndtr((X - 1) / 2)),
    ("pdf(exp(-abs(d) * (1 + high)), normalize=true)", 1, lambda: (1 + HIGH) * np.exp(-HIGH)),
]


def fold(x, high):
    return np.where(high, x + 1, -x)


class Experiment:
    """`document` is what Variate runs, `features` what it uses, and `answers` what is true."""

    def __init__(self, seed):
        self.seed = seed
        self.random = Random(seed)
        self.method = self.random.choice(METHODS)
        law = laws.composed(self.random)
        self.cdf = law.cdf
        self.features = {self.method} | law.features
        self.variables = {"w": "normal()", "high": f"w > {LEVEL}", "y": "if(high, x + 1, -x)"}
        self.document = {
            "method": self.method,
            "rng": {"seed": seed},
            "samples": 20_000,
            "constants": {"b": 1.25},
            "variables": self.variables,
        }
        self.add_parameter()
        self.add_input(law)
        self.add_dependence()
        self.add_data()
        self.add_estimates()
        self.add_options()

    def takes(self, feature, chance, seldom_with=()):
        """Features that are refused together meet seldom, so that most experiments run."""
        if self.features & set(seldom_with):
            chance /= 20
        if self.random.random() < chance:
            self.features.add(feature)
        return feature in self.features

    def is_worth_running(self):
        """Not if it is slow, or if its cuts leave x or `high` only one value."""
        if any(slow <= self.features for slow in SLOW):
            return False
        cut = [self.masses(1.25) * self.where * given for _, given in self.cuts.values()]
        return all(
            mass.sum() > 0.1 and exact.sd(mass / mass.sum(), f) > 0.05
            for mass in cut
            for f in (X, HIGH)
        )

    def add_parameter(self):
        self.offsets = [(0, 1)]
        if self.takes("drawn", 0.35):
            variables, self.offsets = self.random.choice(PARAMETERS)
            self.variables.update(variables)
        else:
            self.document["constants"]["a"] = "b"

    def add_input(self, law):
        name = "v" if self.takes("vector", 0.2) else "x"
        looped = self.takes("process", 0.25)
        name = "row" if looped else name
        variable = {"target": law.text.replace("X", name)}
        self.add_sampler(variable)
        if "vector" in self.features:
            variable["size"] = 2
        element = "[2]" if "vector" in self.features else ""
        if looped:
            self.add_process(law, variable, f"row{element}")
        else:
            self.variables.update({"x": f"v{element}", name: variable})

    def add_sampler(self, variable):
        unfit = {"metropolis", "gibbs", "compound", "censored"}
        if self.takes("importance", 0.3, unfit | {"process", "adaptive"}):
            variable["sampler"] = "importance"
        elif self.takes("rejection", 0.4, unfit | {"sobol", "latin_hypercube", "adaptive"}):
            variable["sampler"] = "rejection"
        elif self.takes("inversion", 0.15, {"metropolis", "gibbs", "compound"}):
            variable["sampler"] = "inversion"
        if "importance" in self.features or (
            "rejection" in self.features and self.takes("proposal", 0.6, {"drawn"})
        ):
            counts = "-4 + negative_binomial(2, 0.2)"
            wide = "student_t(3, 1, 3)"
            if "discrete" in self.features:
                wide = f"mixture([3, 1], {counts}, -1 * ({counts}))"
            variable["proposal"] = wide

    def add_process(self, law, row, value):
        """x is the greatest of some draws, or the first that lies between two ends."""
        if self.takes("until", 0.35, {"adaptive"}):
            lower, upper = laws.ends(self.random, law)
            rest = {"until": f"{lower} <= kept <= {upper}"}
            self.cdf = laws.restricted(law.cdf, lower, upper)
        elif self.takes("random_steps", 0.4, {"adaptive"}):
            value, rest = f"max(kept, {value})", {"steps": "integers(1, 2)"}
            self.cdf = lambda t, a: np.polyval([0.5, 0.5, 0], law.cdf(t, a))
        else:
            value, rest = f"max(kept, {value})", {"steps": 3}
            self.cdf = lambda t, a: law.cdf(t, a) ** 3
        loop = {"start": {"kept": -1000}, "step": {"row": row, "kept": value}, **rest}
        self.variables.update(loop=loop, x="loop.kept")

    def add_dependence(self):
        unfit = {"gibbs", "process", "vector", "compound", "importance", "rejection"}
        self.copula = lambda u, v: u * v
        no_ties = not self.features & {"discrete", "censored"}
        if self.takes("copula", 0.4, unfit):
            copula, parameter = self.random.choice(COPULAS)
            entry = {"copula": f"{copula.__name__}({parameter})"}
            self.copula = lambda u, v: copula(u, v, parameter)
        elif no_ties and self.takes("rank", 0.4, unfit):
            entry = {"rank": 0.6}
            self.copula = lambda u, v: exact.normal_copula(u, v, 2 * np.sin(0.6 * np.pi / 6))
        elif self.takes("linear", 0.4, unfit | {"drawn"}):
            entry = {"linear": -0.4}
            self.copula = lambda u, v: exact.normal_copula(
                u, v, -0.4 / exact.correlation_with_score(u)
            )
        else:
            return
        self.features.add("dependent")
        self.document["correlations"] = [{"between": self.random.sample(["x", "w"], 2), **entry}]

    def add_data(self):
        self.likelihood = 1
        unfit = set(METHODS) - {"metropolis"} | {"compound", "until", "random_steps"}
        if self.takes("observed", 0.6, unfit):
            target, data, likelihood = self.random.choice(DATA)
            self.variables["d"] = {"target": target, "observed": data}
            self.likelihood = likelihood()

    def cut(self):
        """A condition, and the cells that meet it."""
        level = np.floor(4 * exact.quantile(self.masses(1.25), X, 0.3) - 1e-6) / 4
        return self.random.choice([
            (f"x >= {level}", X >= level),
            (f"high or x <= {level + 1}", (HIGH == 1) | (X <= level + 1)),
            ("abs(y - 2) > 0.5", abs(Y - 2) > 0.5),
        ])  # fmt: skip

    def add_estimates(self):
        self.known = {}
        self.where = 1
        if self.takes("where", 0.25):
            self.document["where"], self.where = self.cut()
        names = [name for name in exact.STATISTICS if "sensitivity" not in name]
        names = self.random.sample(names, self.random.randint(1, 3))
        unfit = {"adaptive", "metropolis", "gibbs", "importance", "where", "dependent"}
        if self.takes("indices", 0.4, unfit):
            names.append(self.random.choice(["sensitivity", "total_sensitivity"]))
        self.features.update(names)
        self.cuts = dict.fromkeys(names, ("", 1))
        if self.takes("given", 0.3):
            condition, kept = self.cut()
            self.cuts[names[0]] = f", given={condition}", kept
        self.document["estimates"] = {
            f"the_{name}": exact.STATISTICS[name][0].replace(" CUT", given)
            for name, (given, _) in self.cuts.items()
        }

    def add_options(self):
        if self.method == "adaptive":
            self.document["samples"] = 50_000
        elif {"pdf", "drawn"} <= self.features and self.features & QUANTILES:
            self.document["samples"] = 4000  # Each takes a quadrature.
        if self.takes("sweep", 0.15):
            self.document["sweep"] = {"b": [1.25, 1.5]}
        if self.takes("stop", 0.2):
            self.document["stop"] = {"relative_error": 0.02, "absolute_error": 0.02}
            self.document["samples"] = 400_000
        if self.takes("engine", 0.25):
            self.document["rng"]["engine"] = self.random.choice(ENGINES)
        if self.takes("function", 0.25):
            self.variables["y"] = "fold(x, high)"
        self.takes("checkpoint", 0.5 if "function" in self.features else 0.1)

    def masses(self, b):
        """The joint masses of `high` and x, given the data."""
        if b not in self.known:
            mass = 0
            for offset, weight in self.offsets:
                below = np.clip(self.cdf(exact.EDGES, b + offset), 1e-100, 1 - 1e-16)
                low = self.copula(below, special.ndtr(LEVEL))
                mass += weight * np.diff([low, below - low])
            mass = np.where(mass > 1e-15, mass, 0) * self.likelihood
            self.known[b] = mass / mass.sum()
        return self.known[b]

    def answers(self, b):
        """Each estimate's name and its true values."""
        for name, (_, given) in self.cuts.items():
            mass = self.masses(b) * self.where * given
            yield f"the_{name}", np.atleast_1d(exact.STATISTICS[name][1](mass / mass.sum()))
