"""Jobs that draw from one law, through the library."""
from dataclasses import dataclass

from jobs import Group, Job
from measure import Timing, ask
from results import STANDARD

Parameter = float | tuple[float, float]  # a range makes it differ for each draw
VARIED_COUNTS = {"hypergeometric", "integers", "multinomial"}


@dataclass(frozen=True)
class Law:
    call: str  # for Variate; {0}, {1} and {2} are the parameters
    unuran: str  # the same in UNU.RAN's notation; the other timers know the law by its name
    constant: tuple[float, ...]
    varying: tuple[Parameter, ...] = ()


WEIGHTS = ", ".join(repr(1 / k) for k in range(1, 1001))
COVARIANCE = [[0.5 ** abs(i - j) for j in range(10)] for i in range(10)]
WIGGLE = "pdf(exp(-x^2/2) * (1 + sin(6*x)^2 + 3 * (cos(x) * sin(4*x))^2))"
PLUGIN = "plugins/examples/wiggle.so"
SLAB = """{variables: {x: photon.depth, photon: {start: {depth: 0, cosine: 1},
    step: {flight: exponential(), depth: depth + cosine * flight, cosine: uniform(-1, 1),
           scatters: bernoulli(0.9)},
    until: depth < 0 or depth > 2 or not scatters}}}""".replace("\n", "")
HESTON = """{constants: {dt: 1 / 252}, variables: {x: path.level, path: {
    start: {level: 0, variance: 0.04},
    step: {first: normal(), second: normal(), positive: max(variance, 0), root: sqrt(positive * dt),
           level: level + (0.03 * dt - positive * (dt / 2))
                  + root * (-0.7 * first + sqrt(0.51) * second),
           variance: variance + 2 * dt * (0.04 - positive) + 0.3 * root * first},
    steps: 252}}}""".replace("\n", "")
MARGINS = ["lognormal(1, 0.4)", "gumbel(1, 2)", "weibull(1.7)", "gamma(2.5)", "beta(2, 5)",
           "uniform(-2, 5)", "exponential()", "triangular(0, 0.3, 1)", "student_t(5)",
           "logistic(1, 2)"]

CONTINUOUS = {
    "uniform": Law("uniform({0}, {1})", "", (-2, 5), (0, (1, 3))),
    "normal": Law("normal({0}, {1})", "normal({0},{1})", (3, 2), ((-1, 1), 2)),
    "box_muller": Law("box_muller({0}, {1})", "", (3, 2), ((-1, 1), 2)),
    "lognormal": Law("lognormal({0}, {1})", "lognormal({0},{1})", (1, 0.4), ((0, 1), 0.4)),
    "exponential": Law("exponential(scale={0})", "exponential({0})", (3,), ((1, 3),)),
    "gamma": Law("gamma({0})", "gamma({0})", (17,), ((0.5, 8),)),
    "beta": Law("beta({0}, {1})", "beta({0},{1})", (0.6, 3), ((0.5, 8), 3)),
    "chi_squared": Law("chi_squared({0})", "chisquare({0})", (7,), ((2, 20),)),
    "student_t": Law("student_t({0})", "student({0})", (2.5,), ((3, 20),)),
    "fisher_f": Law("fisher_f({0}, {1})", "F({0},{1})", (5, 12), ((3, 20), 12)),
    "cauchy": Law("cauchy({0}, {1})", "cauchy({0},{1})", (1, 2), ((-1, 1), 2)),
    "laplace": Law("laplace({0}, {1})", "laplace({0},{1})", (1, 2), ((-1, 1), 2)),
    "logistic": Law("logistic({0}, {1})", "logistic({0},{1})", (1, 2), ((-1, 1), 2)),
    "gumbel": Law("gumbel({0}, {1})", "extremeI({0},{1})", (1, 2), ((-1, 1), 2)),
    "weibull": Law("weibull({0})", "weibull({0})", (1.7,), ((1, 3),)),
    "pareto": Law("pareto({0})", "pareto(1,{0})", (3.5,), ((3, 6),)),
    "rayleigh": Law("rayleigh({0})", "rayleigh({0})", (2,), ((1, 3),)),
    "triangular": Law("triangular(0, {0}, 1)", "triangular({0})", (0.3,), ((0.1, 0.9),)),
    "arcsine": Law("arcsine({0}, {1})", "beta(0.5,0.5,{0},{1})", (0, 2), (0, (1, 3))),
    "inverse_gamma": Law("inverse_gamma({0})",
                         'cont; pdf="x^(-{0}-1)*exp(-1/x)"; domain=(0.001,inf); center=0.2',
                         (4,), ((3, 8),)),
    "inverse_gaussian": Law("inverse_gaussian({0}, {1})", "ig({0},{1})", (1, 3), ((1, 3), 3)),
    "von_mises": Law("von_mises(0, {0})", 'cont; pdf="exp({0}*cos(x))"; domain=(-3.14159,3.14159)',
                     (2,), ((0.5, 8),)),
    "pert": Law("pert(0, {0}, 1)", "", (0.3,), ((0.1, 0.9),)),
    "trapezoid": Law("trapezoid(0, {0}, 2, 3)", "", (0.5,), ((0.1, 1.9),)),
    "log_uniform": Law("log_uniform({0}, {1})", "", (0.1, 30), (0.1, (1, 30))),
    "gev": Law("gev({0})", "", (0.2,), ((-0.3, 0.3),)),
    "generalized_pareto": Law("generalized_pareto({0})", "", (0.2,), ((-0.3, 0.3),)),
    "log_logistic": Law("log_logistic({0})", "", (4,), ((3, 8),)),
    "burr": Law("burr({0}, {1})", "", (2, 3), ((1, 3), 3)),
    "crystal_ball": Law("crystal_ball({0}, {1})", "", (1.2, 5), ((0.5, 2), 5)),
    "binned": Law(f"binned({list(range(101))}, {list(range(1, 101))})", "", ()),
    "skew_normal": Law("skew_normal({0})", "", (4,), ((-5, 5),)),
    "rice": Law("rice({0})", "", (2,), ((0, 5),)),
    "noncentral_chi_squared": Law("noncentral_chi_squared({0}, {1})", "", (4, 7), (4, (1, 20))),
    "voigt": Law("voigt({0}, {1})", "", (1, 0.5), (1, (0.1, 2))),
    "landau": Law("landau({0}, {1})", "", (1, 2), ((-1, 1), 2)),
    "stable": Law("stable({0}, {1})", "", (1.5, 0.5), ((1.1, 1.9), 0.5)),
    "tabulated": Law("tabulated([0, 1, 2], [1, 2, 1])", 'cont; pdf="2-abs(x-1)"; domain=(0,2)', ()),
}
DISCRETE = {
    "bernoulli": Law("bernoulli({0})", "binomial(1,{0})", (0.3,), ((0.1, 0.9),)),
    "binomial": Law("binomial({0}, {1})", "binomial({0},{1})", (5000, 0.1), (60, (0.1, 0.9))),
    "poisson": Law("poisson({0})", "poisson({0})", (35,), ((1, 60),)),
    "geometric": Law("geometric({0})", 'discr; pmf="(1-{0})^x"; domain=(1,200)', (0.2,),
                     ((0.1, 0.9),)),
    "negative_binomial": Law("negative_binomial({0}, {1})",
                             "negativebinomial({1},{0}); domain=(0,200)", (6, 0.4),
                             (6, (0.2, 0.8))),
    "hypergeometric": Law("hypergeometric({0}, {1}, {2})", "hypergeometric(1000,{0},{2})",
                          (300, 700, 80), (300, 700, (20, 200))),
    "beta_binomial": Law("beta_binomial({0}, {1}, {2})", "", (60, 2, 3), (60, (1, 8), 3)),
    "zipf": Law("zipf({0})", "zipf(1.5)", (2.5,), ((3.5, 5),)),
    "integers": Law("integers({0}, {1})", "", (1, 6), (1, (2, 50))),
    "empirical": Law(f"empirical({list(range(1, 101))})", "", ()),
}
MULTIVARIATE = {
    "dirichlet": Law("dirichlet([{0}, 1, 2, 3, 4])", "", (0.5,), ((0.5, 4),)),
    "multinomial": Law("multinomial({0}, [0.1, 0.15, 0.2, 0.25, 0.3])", "", (50,), ((20, 200),)),
}
VECTORS = {
    "multivariate_t": Law(f"multivariate_t({{0}}, {[0] * 10}, {COVARIANCE})", "", (5,), ((3, 20),)),
    "sphere_3": Law("sphere(3)", "", ()),
    "sphere_10": Law("sphere(10)", "", ()),
}
COPULAS = {
    "normal_copula": Law("normal_copula({0})", "", (0.5,)),
    "t_copula": Law("t_copula({0}, {1})", "", (0.5, 4)),
    "clayton_copula": Law("clayton_copula({0})", "", (2,)),
    "gumbel_copula": Law("gumbel_copula({0})", "", (2,)),
    "frank_copula": Law("frank_copula({0})", "", (5,)),
}
OTHERS = {
    "normal_tail": Law("truncated(normal(0, 1), lower={0})", "normal(); domain=({0},inf)", (3,),
                       ((1, 4),)),
    "categorical": Law(f"categorical([{WEIGHTS}])", f"discr; pv=({WEIGHTS}); domain=(1,1000)", ()),
    "multivariate_normal": Law(f"multivariate_normal({[0] * 10}, {COVARIANCE})", "", ()),
    "compound": Law("compound(poisson({0}), lognormal(0, {1}))", "", (100, 2), ((50, 150), 2)),
    "inversion": Law(WIGGLE, "inversion", ()),
}
LAWS = CONTINUOUS | DISCRETE | MULTIVARIATE | VECTORS | OTHERS


def peers_on(job: str, *fields: str, among: str = "GSL oneMKL NumPy SciPy") -> list[Timing]:
    return [timing for peer in among.split() for timing in ask(peer, job, *fields)]


def variate_on(*fields: str, isa: str) -> Timing:
    return ask("Variate", *fields, isa=isa)[0]


def constant(name: str, target: float, key: str, *given: float) -> Job:
    law = LAWS[key]
    values = [str(value) for value in given or law.constant]
    return Job(name, target, lambda isa: variate_on("fill", law.call.format(*values), isa=isa),
               lambda: peers_on(key, *values) + ask("UNU.RAN", law.unuran.format(*values)))


def varying(key: str) -> Job:
    """Variate's time includes drawing the parameter and taking a mean; the peers' does not."""
    parameters = LAWS[key].varying
    span = next(value for value in parameters if isinstance(value, tuple))
    drawn = "floor(p)" if key in VARIED_COUNTS else "p"
    call = LAWS[key].call.format(*(drawn if value is span else value for value in parameters))
    fields = [f"{span[0]} {span[1]}" if value is span else str(value) for value in parameters]
    last = "v[5]" if key in MULTIVARIATE else "v[10]" if key in VECTORS else "v"
    experiment = f"{{variables: {{p: 'uniform{span}', v: '{call}', x: '{last}'}}}}"
    return Job(f"varying_{key}", 3, lambda isa: variate_on("run", experiment, isa=isa),
               lambda: peers_on(key, *fields, among="GSL NumPy SciPy"))


def rejection(name: str, target: str, job: str, plugins: str = "") -> Job:
    experiment = (f"{{plugins: [{plugins}], variables: {{x: {{target: '{target}', "
                  "sampler: rejection, proposal: 'normal(0, 1)', k: 10.9404}}}")
    return Job(name, 2, lambda isa: variate_on("run", experiment, isa=isa), lambda: peers_on(job))


def integrate() -> Job:
    experiment = "{variables: {u: {target: 'uniform(0, 1)', size: 5}, x: exp(-sum(u^2))}}"
    return Job("integrate_5d", 2, lambda isa: variate_on("run", experiment, isa=isa),
               lambda: peers_on("integrate"))


def correlated() -> Job:
    names = [f"v{k}" for k in range(len(MARGINS))]
    laws = ", ".join(f"{name}: '{law}'" for name, law in zip(names, MARGINS))
    experiment = (f"{{variables: {{{laws}, x: {' + '.join(names)}}}, "
                  f"correlations: [{{between: [{', '.join(names)}], rank: {COVARIANCE}}}]}}")
    return Job("ten_correlated", 5, lambda isa: variate_on("run", experiment, isa=isa),
               lambda: ask("OpenTURNS", "ten_correlated"))


def copula(key: str) -> Job:
    values = [str(value) for value in COPULAS[key].constant]
    return Job(key, 2, lambda isa: variate_on("fill", COPULAS[key].call.format(*values), isa=isa),
               lambda: ask("OpenTURNS", key, *values))


def process(name: str, target: float, experiment: str) -> Job:
    return Job(name, target, lambda isa: variate_on("run", experiment, isa=isa),
               lambda: peers_on(name, among="GSL oneMKL"))


def own_density(name: str, target: float, way: str, plugin: str, job: str) -> Job:
    law = "wiggle()" if plugin else WIGGLE
    return Job(name, target, lambda isa: variate_on(way, law, "", plugin, isa=isa),
               lambda: peers_on(job, among="UNU.RAN SciPy"))


def engine(name: str) -> Job:
    def peers() -> list[Timing]:
        if name == "xoshiro256++":  # which no library has; UNU.RAN's timer holds a plain one
            return [Timing("one generator in C", timing.cost, timing.mean, timing.error)
                    for timing in ask("UNU.RAN", name)]
        return peers_on(name)

    return Job(f"engine_{name}", 2, lambda isa: variate_on("fill", "uniform()", name, isa=isa),
               peers)


def beside_gsl(way: str, target: float, key: str) -> Job:
    values = [str(value) for value in LAWS[key].constant]
    return Job(f"{way}_{key}", target,
               lambda isa: variate_on(way, LAWS[key].call.format(*values), isa=isa),
               lambda: ask("GSL", key, *values))


GROUPS = [
    Group(STANDARD, [
        constant("uniform", 2, "uniform", 0, 1),
        constant("normal", 2.5, "normal", 0, 1),
        constant("exponential", 3, "exponential", 1),
        constant("lognormal", 3, "lognormal", 0, 1),
        constant("gamma_2.5", 3, "gamma", 2.5),
        constant("gamma_0.3", 3, "gamma", 0.3),
        constant("beta_2_5", 3, "beta", 2, 5),
        constant("student_t_5", 3, "student_t", 5),
        constant("poisson_4", 5, "poisson", 4),
        constant("poisson_200", 5, "poisson", 200),
        constant("binomial_100_0.3", 5, "binomial", 100, 0.3),
        constant("categorical_1000", 5, "categorical"),
        constant("truncnorm_3_inf", 4, "normal_tail", 3),
        constant("mvnormal_10", 2.5, "multivariate_normal"),
        constant("custom_inversion", 10, "inversion"),
        rejection("custom_rejection", WIGGLE, "rejection"),
        integrate(),
    ]),
    Group("Your own density", [
        own_density("plugin_inversion", 10, "fill", PLUGIN, "inversion"),
        rejection("plugin_rejection", "wiggle()", "scalar_rejection", PLUGIN),
        own_density("formula_setup", 1 / 3, "setup", "", "inversion_setup"),
        own_density("plugin_setup", 1 / 3, "setup", PLUGIN, "inversion_setup"),
    ]),
    Group("Processes, for each path", [
        process("slab", 3, SLAB),
        process("heston", 2, HESTON),
        process("heston_side_by_side", 1, HESTON),
    ]),
    Group("A compound loss, for each year", [
        constant("compound_100", 5, "compound"),
        constant("compound_2", 5, "compound", 2, 2),
    ]),
    Group("Every law, with constant parameters", [
        constant(f"constant_{key}", 5 if key in DISCRETE else 3 if key in CONTINUOUS else 2, key)
        for key in CONTINUOUS | DISCRETE | MULTIVARIATE
    ]),
    Group("Vectors and dependent inputs, for each draw", [
        *(constant(key, 3, key) for key in VECTORS),
        correlated(),
        *map(copula, COPULAS),
    ]),
    Group("With a parameter that differs for each draw",
          [varying(key) for key, law in LAWS.items() if law.varying]),
    Group("Engines, for each 64 bits",
          [engine(name) for name in ("xoshiro256++", "philox", "pcg64", "mt19937", "lcg",
                                     "ranlxd2")]),
    Group("One value at a time",
          [beside_gsl("next", 1, key) for key in ("uniform", "normal", "gamma", "poisson")]),
    Group("A sampler made, used for 10,000 draws and freed",
          [beside_gsl("start", 1, key) for key in ("normal", "gamma", "beta", "poisson")]),
]
