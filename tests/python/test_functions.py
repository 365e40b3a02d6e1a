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
                self.assertEqual(len(f.seen), result.evaluations or result.samples)
                self.assertEqual(f.threads, {threading.current_thread()})

    def test_a_process_calls_it_once_for_each_step(self):
        walk = {"start": {"z": 0}, "step": {"e": "normal(0, 1)", "z": "z + f(e)"}, "steps": 5}
        experiment = {"variables": {"walk": walk, "k": "poisson(walk.z)"}, "samples": 5001}
        experiment["estimates"] = {"k": "mean(k)"}
        for method in METHODS[:3]:
            f = Counted()
            result = variate.run({**experiment, "method": method}, seed=1, functions={"f": f})
            self.assertEqual(len(f.seen), 5 * result.samples)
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
        assert_array_equal(np.concatenate(kept), 2 * draws["x"])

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
                self.assertLess(len(f.seen), 5010)
                self.assertFalse(path.exists())
                for one, other in zip(resumed, whole):
                    self.assertEqual(one.details["estimates"], other.details["estimates"])
                    assert_array_equal(one.draws["v"], other.draws["v"])

    def test_other_data_or_another_function_cannot_resume(self):
        experiment = mean_of("f(x + sum(a))", samples=10000)
        options = {"checkpoint": self.broken(experiment, constants={"a": [1, 2]})}
        for words, a, f in ("data", [2, 1], Counted()), ("f gave other", [1, 2], lambda x: x):
            self.refused(words, experiment, constants={"a": a}, functions={"f": f}, **options)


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
