"""Jobs that call the library as programs do: from Python, and from C with new parameters."""
from dataclasses import replace

from jobs import Group, Job
from measure import ask

PYTHON = "Variate in Python"
LAWS = ("uniform", "normal", "exponential", "gamma", "beta", "student_t", "poisson", "integers")
MILLION = 1_000_000


def from_python(name: str, target: float, job: str, subject: str, count: int) -> Job:
    fields = job, subject, str(count)
    return Job(name, target, lambda isa: ask(PYTHON, "variate", *fields, isa=isa)[0],
               lambda: [replace(timing, who=timing.who.removeprefix(f"{PYTHON} "))
                        for timing in ask(PYTHON, "peer", *fields)])


def one_draw(name: str, law: str, *parameters: str) -> Job:
    key = law.split("(")[0]
    return Job(f"next_with_{name}", 1,
               lambda isa: ask("Variate", "one", law, *parameters, isa=isa)[0],
               lambda: ask("GSL", key, *parameters))


def python_jobs() -> list[Job]:
    return [
        *(from_python(f"million_{law}", 3, "sample", law, MILLION) for law in LAWS),
        *(from_python(f"thousand_{law}", 1, "sample", law, 1000) for law in LAWS),
        *(from_python(f"poisson_means_to_{high}", 2, "poisson", f"{low} {high}", MILLION)
          for low, high in ((0, 10), (1, 100), (100, 10000))),
        *(from_python(f"{job}_{law}", 3, job, law, MILLION)
          for job in ("cdf", "inverse_cdf") for law in LAWS[1:-1]),
    ]


GROUPS = [
    Group("One draw from C, with new parameters", [
        one_draw("uniform", "uniform(a, b)", "-1 0", "1 3"),
        one_draw("normal", "normal(a, b)", "-1 1", "1 3"),
        one_draw("exponential", "exponential(scale=a)", "1 3"),
        one_draw("lognormal", "lognormal(a, b)", "0 1", "0.2 0.6"),
        one_draw("cauchy", "cauchy(a, b)", "-1 1", "1 3"),
        one_draw("gamma", "gamma(a)", "0.5 8"),
        one_draw("beta", "beta(a, b)", "0.5 8", "2 30"),
        one_draw("student_t", "student_t(a)", "3 20"),
        one_draw("weibull", "weibull(a)", "1 3"),
        one_draw("bernoulli", "bernoulli(a)", "0.1 0.9"),
        one_draw("poisson_small", "poisson(a)", "0.5 10"),
        one_draw("poisson_large", "poisson(a)", "10 1000"),
        one_draw("binomial_small", "binomial(a, b)", "30", "0.05 0.5"),
        one_draw("binomial_large", "binomial(a, b)", "1000", "0.05 0.9"),
    ]),
    Group("From Python, for each value", python_jobs()),
]
