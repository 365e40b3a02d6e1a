"""Experiments as files and dicts, their constants, their kept draws and their results."""

import gc
import multiprocessing
import pickle
import tempfile
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import variate

SHIFTED = {
    "constants": {"m": 0},
    "variables": {"x": "normal(m, 1)"},
    "estimates": {"mean": "mean(x)"},
    "samples": 5000,
}
VECTOR = {"variables": {"x": "normal(0, 1)", "v": "normal([1, 2, 3], 1)"}, "samples": 3000}


def mean_at(m):
    return variate.run(SHIFTED, seed=1, constants={"m": m})


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def refused(self, words, experiment, **options):
        with self.assertRaises(variate.Error) as caught:
            variate.run(experiment, **options)
        self.assertIn(words, str(caught.exception))
        return caught.exception


class Experiments(Case):
    def test_a_dict_is_the_same_experiment_as_its_file(self):
        (self.folder / "d.csv").write_text("a,2\n1,5\n3,6\n")
        path = self.folder / "e.yaml"
        path.write_text(
            "constants: {M: [[1, 2], [3, 4]], w: {file: d.csv, column: '2'}, top: inf, s: 1e-7}\n"
            "variables: {x: 'truncated(normal(M[2][1] + sum(w), 1 + s), 0, top)'}\n"
            "estimates: {'a: \"b\" #é': mean(x)}\nsamples: 2000\nrng: {seed: 9007199254740993}"
        )
        experiment = {
            "constants": {
                "M": ((np.int8(1), 2.0), np.array([3, 4])),
                "w": {"file": self.folder / "d.csv", "column": "2"},
                "top": np.inf,
                "s": np.float64(1e-7),
            },
            "variables": {"x": "truncated(normal(M[2][1] + sum(w), 1 + s),\n 0, top)"},
            "estimates": {'a: "b" #é': "mean(x)"},
            "samples": 2e3,
            "rng": {"seed": np.uint64(2**53 + 1)},
        }
        from_file, from_dict = variate.run(path), variate.run(experiment)
        self.assertEqual(from_dict.details["estimates"], from_file.details["estimates"])
        self.assertEqual(from_dict.seed, 2**53 + 1)

    def test_an_error_has_a_place_that_its_author_knows(self):
        error = self.refused("normal", {"variables": {"x": {"size": 2, "target": "nromal(0, 1)"}}})
        self.assertEqual(error.where, "experiment['variables']['x']['target']")
        self.assertIsNone(error.line)
        self.refused("at experiment['constants']['m']", {**SHIFTED, "variables": {"m": 1}})
        self.refused("experiment['samples']: ", {**SHIFTED, "samples": {1, 2}})
        path = self.folder / "e.yaml"
        path.write_text("variables:\n  x: nromal(0, 1)\n")
        self.refused(f"{path}, line 2, column 6: ", path)
        self.refused("absent.yaml", self.folder / "absent.yaml")

    def test_options_are_not_wrapped_or_cut(self):
        for options in {"seed": -1}, {"seed": 2**64 + 1}, {"samples": 10.5}, {"threads": "2"}:
            self.refused("whole number", SHIFTED, **options)
        self.refused("NUL", SHIFTED, output="a.csv\0b")
        self.assertNotIn("command", str(self.refused("pcg64", SHIFTED, engine="pcg46")))

    def test_runs_from_threads_and_from_forked_processes_agree(self):
        expected = [mean_at(m).estimates["mean"].value for m in range(4)]
        with ThreadPoolExecutor(4) as threads:
            found = list(threads.map(mean_at, range(4)))
        with multiprocessing.get_context("fork").Pool(2) as processes:
            found += processes.map(mean_at, range(4))
        self.assertEqual([result.estimates["mean"].value for result in found], 2 * expected)


class Constants(Case):
    def test_arrays_of_any_layout_keep_their_rows(self):
        matrix = np.arange(12).reshape(3, 4)
        experiment = {"variables": {"x": "M"}, "samples": 100}
        for given in matrix, matrix.T, matrix[::-1, ::2], matrix.astype(">f4"), matrix > 4:
            result = variate.run(experiment, constants={"M": given}, keep="x")
            assert_array_equal(result.draws["x"][7], given)

    def test_data_may_be_observed(self):
        y = np.linspace(2, 4, 1000)

        def posterior(observed, **options):
            seen = {"target": "normal(m, 1)", "observed": observed}
            variables = {"m": "normal(0, 10)", "y": seen}
            experiment = {"method": "metropolis", "variables": variables, "samples": 20000}
            experiment["estimates"] = {"m": "mean(m)"}
            return variate.run(experiment, seed=1, **options).estimates["m"]

        named = posterior("data", constants={"data": y})
        self.assertAlmostEqual(named.value, 3, delta=5 * named.error)
        self.assertEqual(posterior(y).value, named.value)
        self.assertEqual(posterior(list(y)).value, named.value)

    def test_what_is_not_plainly_numbers_is_refused(self):
        for words, value in [
            ("m[2] is NaN", [1, np.nan]),
            ("masked", np.ma.array([1, 2], mask=[0, 1])),
            ("complex", np.array([1j])),
            ("None", [1, None]),
            ("'1'", "1"),
            ("2^53", np.array([2**53 + 1])),
            ("empty", []),
            ("3 axes", np.ones((2, 2, 2))),
        ]:
            self.refused(words, SHIFTED, constants={"m": value})
        self.refused("no formula uses the constant 'mm'", SHIFTED, constants={"mm": 1})


class Draws(Case):
    def test_they_are_those_of_the_sample_file_under_every_method(self):
        path = self.folder / "draws.npy"
        for method, extras in [
            ("monte_carlo", []),
            ("sobol", []),
            ("latin_hypercube", []),
            ("adaptive", ["log_weight"]),
            ("metropolis", ["chain", "draw"]),
            ("gibbs", ["chain", "draw"]),
        ]:
            for more in {}, {"where": "x > 0"}, {"stop": {"absolute_error": 0.02}}:
                with self.subTest(method=method, **more), warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    experiment = {**VECTOR, "method": method, "estimates": {"m": "mean(x)"}, **more}
                    variate.run(experiment, seed=1, output=path, threads=1)
                    draws = variate.run(experiment, seed=1, keep=["x", "v"], threads=3).draws
                    self.assertEqual(list(draws), ["x", "v", *extras])
                    assert_array_equal(np.column_stack(list(draws.values())), np.load(path))

    def test_they_may_differ_from_the_columns_and_outlive_their_result(self):
        path = self.folder / "draws.npy"
        experiment = {**VECTOR, "where": "x > 0", "output": {"file": path, "columns": ["v[2]"]}}
        v = variate.run(experiment, keep=["x", "v"]).draws["v"]
        gc.collect()
        variate.run(VECTOR, keep="v")
        assert_array_equal(v[:, 1:2], np.load(path))

    def test_weighted_draws_come_with_weights_and_say_so(self):
        x = {"target": "normal(1, 1)", "sampler": "importance", "proposal": "normal(0, 2)"}
        experiment = {"variables": {"x": x}, "estimates": {"m": "mean(x)"}, "samples": 20000}
        with self.assertWarns(variate.WeightsWarning):
            variate.run(experiment, seed=1, keep="x")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            result = variate.run(experiment, seed=1, keep=["x", "log_weight"])
        mean = result.estimates["m"]
        self.assertAlmostEqual(result.weights @ result.draws["x"], mean.value, delta=mean.error)
        self.assertIn("WEIGHTED", repr(result))
        self.assertIsNone(variate.run(VECTOR, keep="x").weights)

    def test_chains_can_be_taken_apart(self):
        experiment = {**VECTOR, "method": {"name": "metropolis", "chains": 8}, "samples": 16003}
        result = variate.run(experiment, seed=1, keep="v")
        self.assertEqual(result.by_chain("v").shape, (8, 2000, 3))
        assert_array_equal(result.by_chain("v")[5], result.draws["v"][result.draws["chain"] == 6])

    def test_what_cannot_be_kept_is_refused_before_the_run(self):
        self.refused("memory has room", VECTOR, keep="v", samples=1e13)
        self.refused("cannot keep 'w'", VECTOR, keep="w")


class Results(Case):
    def test_a_sweep_gives_a_list(self):
        results = variate.run({**SHIFTED, "sweep": {"m": np.arange(3)}}, seed=1, keep="x")
        self.assertIsInstance(results, list)
        for m, result in enumerate(pickle.loads(pickle.dumps(results))):
            self.assertEqual(result.settings, {"m": m})
            self.assertAlmostEqual(result.draws["x"].mean(), result.estimates["mean"].value)
            self.assertEqual(repr(result), repr(results[m]))
        self.assertEqual(results._repr_html_().count("<td class=name>m = "), 3)
        results.pop()
        self.assertIsNone(results._repr_html_())

    def test_a_vector_is_reached_whole_and_by_element(self):
        estimates = {"v": "mean(v)", "M": "mean([v, 2 * v])", "s": "sensitivity(x + v[1])"}
        found = variate.run({**VECTOR, "estimates": estimates}, seed=1).estimates
        self.assertEqual(found["v"].value[1], found["v[2]"].value)
        self.assertEqual(found["M"].error[1, 2], found["M[2][3]"].error)
        self.assertEqual(found["M"].interval[1][0, 1], found["M[1][2]"].interval[1])
        self.assertEqual(found["s"].elements[0].name, "s[x]")
        self.assertNotIn("w", found)

    def test_an_unreliable_estimate_is_loud_and_its_name_stays_text(self):
        experiment = {"variables": {"x": "cauchy()"}, "estimates": {"<img src=a>": "mean(x)"}}
        with self.assertWarnsRegex(variate.UnreliableWarning, "<img src=a>: "):
            result = variate.run(experiment, seed=1, samples=100_000)
        estimate = result.estimates["<img src=a>"]
        self.assertFalse(result.reliable or estimate.reliable)
        self.assertTrue(np.isnan(estimate.error))
        for shown in repr(result), repr(estimate), result._repr_html_():
            self.assertIn("not reliable", shown.lower())
        self.assertNotIn("<img", result._repr_html_())

    def test_a_rare_event_has_its_ways(self):
        experiment = {**SHIFTED, "method": "adaptive", "estimates": {"p": "probability(x > 5)"}}
        result = variate.run(experiment, seed=1, samples=20000)
        self.assertAlmostEqual(result.ways[0].point["x"], 5, delta=0.05)
        self.assertGreater(result.evaluations, 0)

    def test_progress_ends_at_the_whole(self):
        for functions in {}, {"f": np.sin}:
            seen = []
            variate.run(SHIFTED, progress=seen.append, functions=functions)
            self.assertEqual((seen[-1].draws, seen[-1].fraction), (5000, 1))
