"""Python functions in formulas, and runs that an exception or Ctrl-C ends."""

import os
import signal
import threading
import time
import traceback
import warnings

import numpy as np
from numpy.testing import assert_array_equal
from test_runs import Case

import variate

METHODS = "monte_carlo", "sobol", "latin_hypercube", "adaptive", "metropolis", "gibbs"

NOISY_METHODS = [method for method in METHODS if method != "adaptive"]
REPEATS = 3  # of the first cases, to test the function


def mean_of(formula, **more):
    variables = {"x": "normal(1, 1)", "v": "normal([1, 2, 3], 1)", "y": formula}
    return {"variables": variables, "estimates": {"y": "mean(y)"}, "samples": 5000, **more}


class Counted:
    """The square, until it has been given `most` cases."""

    def __init__(self, most=np.inf, exception=None):
        self.most, self.exception, self.seen, self.threads = most, exception, [], set()

    def __call__(self, x):
        if len(self.seen) >= self.most:
            raise self.exception
        self.seen.extend(x)
        self.threads.add(threading.current_thread())
        return x * x


class Functions(Case):
    def test_each_draw_is_one_case_on_the_callers_thread_under_every_method(self):
        for method in METHODS:
            with self.subTest(method=method):
                f = Counted()
                experiment = mean_of("f(x)", method=method, samples=20001)
                experiment["estimates"]["again"] = "sd(f(x))"
                result = variate.run(experiment, seed=1, threads=4, functions={"f": f})
                mean = result.estimates["y"]
                self.assertAlmostEqual(mean.value, 2, delta=5 * mean.error)
                repeats = REPEATS * (2 if method == "adaptive" else 1)  # it tries one case first
                self.assertEqual(len(f.seen), (result.evaluations or result.samples) + repeats)
                self.assertEqual(f.threads, {threading.current_thread()})

    def test_a_process_calls_it_once_for_each_step(self):
        walk = {"start": {"z": 0}, "step": {"e": "normal(0, 1)", "z": "z + f(e)"}, "steps": 5}
        experiment = {"variables": {"walk": walk, "k": "poisson(walk.z)"}, "samples": 5001}
        experiment["estimates"] = {"k": "mean(k)"}
        for method in METHODS[:3]:
            f = Counted()
            result = variate.run({**experiment, "method": method}, seed=1, functions={"f": f})
            self.assertEqual(len(f.seen), 5 * result.samples + REPEATS)
            mean = result.estimates["k"]
            self.assertAlmostEqual(mean.value, 5, delta=5 * mean.error)
        self.refused("NaN", experiment, functions={"f": lambda e: np.where(e > 3, np.nan, 1)})

    def test_arguments_and_values_have_the_draws_first(self):
        def f(x, v, M, *, scale):
            self.assertEqual((x.shape, v.shape, M.shape), ((len(x),), (len(x), 3), (len(x), 2, 3)))
            return M * v[:, None, :] * (x * scale)[:, None, None]

        experiment = mean_of("f(x, v, [[1, 2, 3], [4, 5, 6]], scale=2)", samples=64 * 16 + 3)
        functions = {"f": variate.Function(f, shape=(2, 3))}
        x, v, y = variate.run(experiment, functions=functions, keep=list("xvy")).draws.values()
        assert_array_equal(y, [[1, 2, 3], [4, 5, 6]] * v[:, None, :] * (2 * x)[:, None, None])

    def test_an_elementwise_function_takes_a_vector_number_by_number(self):
        for f in np.square, variate.Function(Counted(), elementwise=True):
            draws = variate.run(mean_of("f(v)"), functions={"f": f}, keep=["v", "y"]).draws
            assert_array_equal(draws["y"], draws["v"] ** 2)

    def test_arguments_may_be_kept_and_changed(self):
        kept = []

        def f(x):
            kept.append(x)
            x *= 2
            return x

        draws = variate.run(mean_of("f(x) - x"), functions={"f": f}, keep=["x", "y"]).draws
        assert_array_equal(draws["y"], draws["x"])
        del kept[1 : 1 + REPEATS]
        assert_array_equal(np.concatenate(kept), 2 * draws["x"])

    def test_an_event_that_was_never_seen_is_not_known_to_be_impossible(self):
        with self.assertWarns(variate.UnreliableWarning):
            variate.run(mean_of("f(x)"), seed=1, functions={"f": lambda x: x > 7})

    def test_a_function_may_be_a_density(self):
        for method in METHODS:
            with self.subTest(method=method):
                experiment = mean_of("log_pdf(f(y))", method=method, samples=20000)
                result = variate.run(experiment, seed=1, functions={"f": lambda y: -abs(y - 3)})
                mean = result.estimates["y"]
                self.assertAlmostEqual(mean.value, 3, delta=5 * mean.error)

    def test_a_function_may_run_an_experiment(self):
        def f(x):
            inner = variate.run(mean_of("g(x)"), seed=1, functions={"g": np.square}, samples=500)
            return x + inner.estimates["y"].value

        result = variate.run(mean_of("f(x)", samples=500), seed=1, functions={"f": f})
        self.assertAlmostEqual(result.estimates["y"].value, 3, delta=0.7)

    def test_a_value_that_is_not_a_number_for_each_draw_is_refused(self):
        for words, f in [
            ("None", lambda v: None),
            ("complex", lambda v: v[:, 0] + 0j),
            ("masked", lambda v: np.ma.masked_less(v[:, 0], 0)),
            ("first axis", lambda v: v.sum()),
            ("first axis", lambda v: v[0]),
            ("shape=(3,)", lambda v: v),
            ("NaN", lambda v: np.where(v[:, 0] < 0, np.nan, 1)),
        ]:
            self.refused(words, mean_of("f(v)"), seed=1, functions={"f": f})
        self.refused("with a shape", mean_of("f(v)[2]"), functions={"f": lambda v: v})
        self.refused("first axis", mean_of("f(v)", samples=3), functions={"f": lambda v: v[0]})

    def test_a_name_that_would_not_reach_the_function_is_refused(self):
        self.refused("built in", mean_of("sin(x)"), functions={"sin": np.cos})
        self.refused("one name", mean_of("f(x)"), functions={"f": np.cos, "F": np.sin})
        self.refused("could not call", mean_of("x"), functions={"a b": np.cos})

    def test_an_exception_reaches_the_caller_wherever_it_is_raised(self):
        for method in METHODS:
            for formula in "f(x)", "log_pdf(-f(y))", "normal(f(x), 1)":
                for most in 0, 300:
                    f = Counted(most, KeyError("mine"))
                    with self.subTest(method=method, formula=formula, most=most):
                        try:
                            variate.run(mean_of(formula, method=method), functions={"f": f})
                            self.fail("it ran")
                        except KeyError as error:
                            self.assertIs(error, f.exception)
                            last = traceback.extract_tb(error.__traceback__)[-1]
                            self.assertEqual(last.name, "__call__")


class Checkpoints(Case):
    def broken(self, experiment, **options):
        path = self.folder / "saved"
        with self.assertRaises(KeyboardInterrupt):
            f = Counted(7000, KeyboardInterrupt())
            variate.run(experiment, functions={"f": f}, checkpoint=path, **options)
        return path

    def test_a_run_goes_on_from_a_failure_to_the_same_draws(self):
        for method in METHODS:
            with self.subTest(method=method), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                experiment = mean_of("f(x + a)", method=method, sweep={"a": [0, 1]})
                options = {"seed": 1, "keep": ["y", "v"]}
                path = self.broken(experiment, **options)
                f = Counted()
                resumed = variate.run(experiment, functions={"f": f}, checkpoint=path, **options)
                whole = variate.run(experiment, functions={"f": np.square}, **options)
                self.assertLess(len(f.seen), 5000 + 12 + REPEATS + 1)
                self.assertFalse(path.exists())
                for one, other in zip(resumed, whole):
                    self.assertEqual(one.details["estimates"], other.details["estimates"])
                    assert_array_equal(one.draws["v"], other.draws["v"])

    def test_other_data_or_another_function_cannot_resume(self):
        experiment = mean_of("f(x + sum(a))", samples=10000)
        options = {"checkpoint": self.broken(experiment, constants={"a": [1, 2]})}
        for words, a, f in ("data", [2, 1], Counted()), ("f gave other", [1, 2], lambda x: x):
            self.refused(words, experiment, constants={"a": a}, functions={"f": f}, **options)

    def test_a_threshold_that_has_moved_cannot_resume(self):
        def flag(x):
            f(x)
            return x > 3

        def grade(x):
            f(x)
            return np.digitize(x, [-1, 3])

        experiment = mean_of("f(x)", samples=10000)
        for old, changes in [
            (flag, [lambda x: x > 4, lambda x: x > 2.95, lambda x: (x > 3) * (x < 4)]),
            (grade, [lambda x: np.digitize(x, [-1.1, 3]), lambda x: np.digitize(x, [-1, 3, 4])]),
        ]:
            f = Counted(7000, KeyError())
            options = {"seed": 1, "checkpoint": self.folder / "saved"}
            with self.assertRaises(KeyError):
                variate.run(experiment, functions={"f": old}, **options)
            for new in changes:
                self.refused("f gave other", experiment, functions={"f": new}, **options)
            f = Counted()
            resumed = variate.run(experiment, functions={"f": old}, **options)
            whole = variate.run(experiment, functions={"f": old}, **options)
            self.assertEqual(resumed.details["estimates"], whole.details["estimates"])
            self.assertIn("resumed from", repr(resumed))
            self.assertIsNone(whole.remark)


class Noise(Case):
    def setUp(self):
        super().setUp()
        self.rng = np.random.default_rng(1)
        self.functions = {
            "count": variate.Function(self.rng.poisson, elementwise=True, noisy=True),
            "blur": variate.Function(self.rng.normal, noisy=True),
            "flip": variate.Function(lambda p: self.rng.random(len(p)) < p, noisy=True),
        }

    def holds(self, variables, truths, keep=(), **more):
        """Each truth within five errors, which chance passes about once in a million."""
        names = {f"e{i}": formula for i, formula in enumerate(truths)}
        experiment = {"variables": variables, "estimates": names, "samples": 20001, **more}
        result = variate.run(experiment, seed=1, functions=self.functions, keep=keep)
        for name, formula in names.items():
            found = result.estimates[name]
            self.assertAlmostEqual(found.value, truths[formula], msg=formula, delta=5 * found.error)
        return result

    def test_each_written_call_is_a_random_variable(self):
        variables = {"x": "normal()", "a": "blur(x)", "b": "blur(x)", "k": "count(5)"}
        variables["v"] = "count([2, 2])"
        truths = {"variance(a - b)": 2, "correlation(a, b)": 0.5, "mean(k + x)": 5}
        truths |= {"variance(k)": 5, "variance(k + k)": 20, "variance(count(5) + count(5))": 10}
        truths |= {"variance(v[1] - v[2])": 4, "mean(flip(0.01))": 0.01}
        for method in NOISY_METHODS:
            with self.subTest(method=method):
                self.holds(variables, truths, method=method)

    def test_it_may_be_all_that_is_random_or_feed_a_law_or_a_process(self):
        walk = {"start": {"z": "k"}, "step": {"e": "blur(0)", "z": "z + e + e"}, "steps": 3}
        for method in METHODS[:3]:
            with self.subTest(method=method):
                self.holds({"k": "count(5)"}, {"mean(k)": 5, "variance(k)": 5}, method=method)
                variables = {"k": "count(5)", "y": "normal(k, 1)", "walk": walk}
                truths = {"variance(y - k)": 1, "variance(y)": 6, "variance(walk.z - k)": 12}
                self.holds(variables, truths, method=method)
                alone = {"walk": {**walk, "start": {"z": 0}}}
                self.holds(alone, {"variance(walk.z)": 12}, method=method)

    def test_a_count_that_was_never_seen_is_not_known_to_be_zero(self):
        with self.assertWarns(variate.UnreliableWarning):
            variate.run(mean_of("count(1e-9)"), functions=self.functions)

    def test_every_use_of_a_variable_sees_one_value(self):
        variables = {"x": "normal()", "a": "blur(x)", "b": "2 * a"}
        truths = {"mean(a)": 2 / np.sqrt(np.pi)}
        for method in NOISY_METHODS:
            with self.subTest(method=method):
                result = self.holds(variables, truths, ["a", "b"], where="a > 0", method=method)
                a, b = result.draws["a"], result.draws["b"]
                self.assertGreater(a.min(), 0)
                assert_array_equal(b, 2 * a)
                self.assertAlmostEqual(a.mean(), result.estimates["e0"].value, places=9)

    def test_what_evaluates_twice_refuses_it_by_name(self):
        data = {"target": "normal(y, 1)", "observed": [1, 2]}
        likelihood = {"x": "normal()", "y": "blur(x)", "data": data}
        walk = {"start": {"z": 0}, "step": {"z": "blur(z)"}, "steps": 3}
        moved = {"target": "normal()", "proposal": "normal(blur(y), 1)"}
        for user, experiment in [
            ("the adaptive method", mean_of("blur(x)", method="adaptive")),
            ("a law", {"variables": likelihood, "method": "metropolis"}),
            ("a law", mean_of("normal(blur(x), 1)", method="gibbs")),
            ("a law or a process", {"variables": {"w": walk}, "method": "metropolis"}),
            ("a chain's proposal", mean_of(moved, method="metropolis")),
            ("a density", mean_of("log_pdf(-blur(y)^2)")),
            ("a density", mean_of("pdf(exp(-y), lower=blur(0))")),
            ("a constant", mean_of("x + c", constants={"c": "blur(0)"})),
            ("a constant", mean_of("x + c", sweep={"c": "[blur(0), 1]"})),
            ("sensitivity", mean_of("normal(blur(x), 1)", estimates={"s": "sensitivity(y)"})),
            ("a formula of statistics", mean_of("x", estimates={"s": "blur(mean(x))"})),
        ]:
            with self.subTest(user=user):
                self.refused(f"blur is noisy, but {user}", experiment, functions=self.functions)

    def test_noise_that_is_not_marked_is_refused(self):
        for formula, f in [
            ("x + f(5)", self.rng.poisson),
            ("f(0) + f(5)", self.rng.poisson),
            ("f(1e6)", self.rng.normal),
            ("f(x) - f(x)", self.rng.normal),
            ("f(x)", lambda x: x + 1e-6 * self.rng.normal(size=len(x))),
            ("f(x)", lambda x: x + self.rng.normal()),
            ("f(x)", lambda x: self.rng.random(len(x)) < 0.5),
            ("f(x)", lambda x: self.rng.random(len(x)) < 0.002),
        ]:
            with self.subTest(formula=formula):
                self.refused("mark it as noisy", mean_of(formula), seed=1, functions={"f": f})

    def test_noise_that_is_not_each_cases_own_is_refused(self):
        for words, f in [
            ("not once for the batch", lambda x, c: x + self.rng.normal()),
            ("within each case", lambda x, c: self.rng.normal(x + c.sum())),
            ("seed its generator once", lambda x, c: np.random.default_rng(1).normal(x)),
        ]:
            functions = {"f": variate.Function(f, noisy=True)}
            self.refused(words, mean_of("f(x, [1, 2, 3])"), seed=1, functions=functions)


class Batches(Case):
    def test_a_value_that_depends_on_its_batch_is_refused(self):
        for formula, f in [
            ("f(x, [1, 2, 3])", lambda x, c: x * c.sum()),
            ("f(x, [1, 2, 3])", lambda x, c: x * len(c)),
            ("f(2, [1, 2, 3])", lambda x, c: x * len(c)),
            ("f(x, [1, 2, 3])", lambda x, c: x * c.sum() > 3),
            ("f(v)[1]", variate.Function(lambda v: v / np.linalg.norm(v), shape=3)),
            ("f(1) + f(x)", lambda x: x - x.mean()),
            ("f(x)", np.sort),
            ("f(x)", lambda x: np.full(len(x), x.max())),
        ]:
            with self.subTest(formula=formula):
                self.refused("its own case alone", mean_of(formula), seed=1, functions={"f": f})

    def test_the_mends_give_the_right_values(self):
        for f in lambda x, c: x * c.sum(axis=1), lambda x, c: x * c[0].sum():
            result = variate.run(mean_of("f(x, [1, 2, 3])"), functions={"f": f}, keep=["x", "y"])
            assert_array_equal(result.draws["y"], 6 * result.draws["x"])

    def test_rounding_that_depends_on_the_batch_is_allowed(self):
        def rounded(x):
            return x * (1 + 1e-7 * (len(x) % 2))

        for formula in "f(x)", "x * f(1)":
            result = variate.run(mean_of(formula), seed=1, functions={"f": rounded})
            mean = result.estimates["y"]
            self.assertAlmostEqual(mean.value, 1, delta=5 * mean.error)

    def test_a_generator_is_a_seed(self):
        rng = np.random.default_rng(5)
        seeds = [variate.run(mean_of("x"), seed=rng).seed for _ in range(2)]
        self.assertEqual(seeds, list(np.random.default_rng(5).integers(2**63, size=2)))


class Signals(Case):
    def interrupted(self, experiment, **options):
        timer = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
        self.addCleanup(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
        self.addCleanup(timer.cancel)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            timer.start()
            variate.run(experiment, **options)
        self.assertTrue(variate.run(mean_of("x"), seed=1).reliable)

    def test_ctrl_c_ends_a_run_that_would_take_days(self):
        self.interrupted(mean_of("x", samples=1e14), checkpoint=self.folder / "saved")
        self.assertTrue((self.folder / "saved").exists())

    def test_it_is_not_lost_between_callbacks(self):
        for formula in "f(x)", "x + f(1)":
            self.interrupted(mean_of(formula, samples=1e14), functions={"f": np.square})

    def test_it_breaks_into_a_callback(self):
        self.interrupted(mean_of("f(x)"), functions={"f": lambda x: time.sleep(1e5)})

    def test_an_exception_from_progress_ends_the_run(self):
        endless = mean_of("x", samples=1e14)
        for functions in {}, {"f": np.square}:
            with self.assertRaises(ZeroDivisionError):
                variate.run(endless, progress=lambda _: 1 / 0, functions=functions)
