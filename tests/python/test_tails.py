"""Tails, masses and quantiles of composed laws, where tails cancel, tables end or atoms lie."""

import math
import unittest

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import variate
from variate import law

ROOT_TWO_PI = math.sqrt(2 * math.pi)


def normal_tail(z):
    return math.erfc(z / math.sqrt(2)) / 2


class EmptyRanges(unittest.TestCase):
    def test_each_function_refuses(self):
        for text, values in [
            ("truncated(normal(), a, 1)", [0, 2]),
            ("truncated(poisson(a), lower=1)", [1, 0]),
            ("truncated(mixture([1, 1], uniform(0, 1), uniform(3, 4)), a, 2.5)", [0, 2]),
            ("mixture([1, 1], normal(), truncated(normal(), a, 1))", [0, 2]),
        ]:
            for name in "cdf", "survival", "density", "log_density", "inverse_cdf":
                with self.subTest(text=text, name=name):
                    with self.assertRaisesRegex(variate.Error, "has no mass"):
                        getattr(law(text), name)(0.5, a=values)

    def test_a_formula_refuses(self):
        for name in "survival", "density":
            estimates = {"m": f"mean({name}(truncated(normal(), a, 1), 100))"}
            with self.assertRaisesRegex(variate.Error, "has no mass"):
                variate.run({"variables": {"a": "uniform(0, 2)"}, "estimates": estimates,
                             "samples": 1000}, seed=1)

    def test_a_chain_takes_it_as_impossible(self):
        # The posterior is 1 / (1 - a) on (0, 0.5). Five errors: one false alarm in a million.
        inner = "truncated(uniform(0, 3), a, 1)"
        for target in inner, f"truncated({inner}, 0)":
            variables = {"a": "uniform(0, 2)", "y": {"target": target, "observed": 0.5}}
            found = variate.run({"method": "metropolis", "variables": variables, "samples": 20000,
                                 "estimates": {"m": "mean(a)"}}, seed=1).estimates["m"]
            self.assertAlmostEqual(found.value, 1 - 0.5 / math.log(2), delta=5 * found.error)


class CancellingTails(unittest.TestCase):
    def test_between_two_modes(self):
        gap = law("truncated(mixture([1, 1], normal(), normal(20, 1)), a, 20 - a)")
        for a in 3, 4.5, 7, 8, 9.9:
            mass = 2 * (normal_tail(a) - normal_tail(20 - a))
            x = np.array([a + 0.05, 10, 20 - a - 0.01])
            cdf = [(normal_tail(a) - normal_tail(t) + normal_tail(20 - t) - normal_tail(20 - a))
                   / mass for t in x]
            density = (np.exp(-x**2 / 2) + np.exp(-(20 - x)**2 / 2)) / ROOT_TWO_PI / mass
            assert_allclose(gap.cdf(x, a=a), cdf, rtol=1e-8)
            assert_allclose(gap.survival(20 - x, a=a), cdf, rtol=1e-8)
            assert_allclose(gap.density(x, a=a), density, rtol=1e-8)
            assert_allclose(gap.inverse_cdf(cdf[::2], a=a), x[::2], rtol=1e-8)
        below = (gap.sample(2000, a=8, seed=1) < 8.1).mean()
        self.assertAlmostEqual(below, gap.cdf(8.1, a=8), delta=5 * 0.5 / math.sqrt(2000))

    def test_counts_between_two_modes(self):
        gap = law("truncated(mixture([1, 1], poisson(1), poisson(100)), a, 30)")
        k = np.arange(18, 31)
        masses = (math.exp(-1) + math.exp(-100) * 100.0**k) / [float(math.factorial(j)) for j in k]
        masses /= masses.sum()
        assert_allclose(gap.density(k, a=18), masses, rtol=1e-9)
        assert_allclose(gap.cdf(k, a=18), masses.cumsum(), rtol=1e-9)
        assert_array_equal(gap.inverse_cdf(gap.cdf(k, a=18), a=18), k)

    def test_a_narrow_range(self):
        narrow = law("truncated(normal(0, s), 0, 1)")
        s = [1e6, 1e10, 1e13, 1e100]
        assert_allclose(narrow.cdf(0.25, s=s), 0.25, rtol=1e-10)
        assert_allclose(narrow.density(0.25, s=s), 1, rtol=1e-10)
        assert_allclose(narrow.inverse_cdf(0.75, s=s), 0.75, rtol=1e-9)
        assert_allclose(narrow.inverse_cdf(1e-30, s=s), 1e-30, rtol=1e-8)

    def test_each_element_has_its_own_mass(self):
        narrow = law("truncated(normal([0, 3], s), 0, [1e-12, 2e-12])")
        assert_allclose(narrow.cdf([5e-13, 5e-13], s=2), [0.5, 0.25], rtol=1e-10)

    def test_beside_an_end(self):
        x = np.array([1e-7, 1e-10, 1e-13, 1e-200])
        assert_allclose(law("truncated(normal(), lower=0)").cdf(x), 2 * x / ROOT_TWO_PI, rtol=1e-10)
        p = np.array([1e-7, 1e-10, 1e-13, 1e-200])
        assert_allclose(law("truncated(normal(0, s), lower=0)").inverse_cdf(p, s=1),
                        p * ROOT_TWO_PI / 2, rtol=1e-7)
        x = 1 + np.array([1, 2, 100, 1e4, 1e7]) * 2.0**-52
        assert_allclose(law("truncated(exponential(), lower=a)").cdf(x, a=1), -np.expm1(1 - x),
                        rtol=1e-9)


class BeyondTables(unittest.TestCase):
    def test_tails(self):
        x = np.array([20, 30, 45, 60, 100, 600])
        assert_allclose(law("pdf(exp(-x), lower=0)").survival(x), np.exp(-x), rtol=1e-7)
        assert_allclose(law("pdf(exp(-x^2 / 2))").cdf(-12), normal_tail(12), rtol=1e-7)
        assert_allclose(law("pmf(0.5^x, 1)").survival(x), 0.5**x, rtol=1e-7)
        assert_allclose(law("pdf(x^-3, 1)").survival([1e8, 1e100]), [1e-16, 1e-200], rtol=1e-7)
        assert_allclose(law("pdf(x, 0, 1)").cdf([-1, 0, 1e-30]), [0, 0, 1e-60], rtol=1e-7)
        self.assertAlmostEqual(law("censored(pdf(exp(-x^2 / 2)), upper=12)").log_density(12),
                               math.log(normal_tail(12)), delta=1e-7)

    def test_a_noisy_formula_gives_the_digits_that_it_has(self):
        noisy = law("pdf(1 - cos(x), 0, 1)")
        assert_allclose(noisy.cdf(1e-5), 1e-15 / 6 / (1 - math.sin(1)), rtol=1e-5)

    def test_quantiles(self):
        assert_allclose(law("pdf(exp(x), upper=0)").inverse_cdf([0.5, 1e-30, 0.1, 1e-200]),
                        np.log([0.5, 1e-30, 0.1, 1e-200]), rtol=1e-8)
        k = np.arange(-200, 0)
        for text in "pmf(2^x, -inf, 0)", "pmf(1e5^(x / 4), -inf, 0)":
            assert_array_equal(law(text).inverse_cdf(law(text).cdf(k)), k)

    def test_truncated_there(self):
        both = "mixture([1, 1], pdf(exp(-x), lower=0), exponential(rate=2))"
        for lower in 40, 50, 70, 100:
            fixed = law(f"truncated({both}, lower={lower})")
            self.assertAlmostEqual(fixed.inverse_cdf(0.5), lower + math.log(2), delta=1e-7)
            self.assertAlmostEqual(fixed.sample(10000, seed=1).mean(), lower + 1, delta=0.05)
            for text in both, "pdf(exp(-x), lower=0)":
                self.assertAlmostEqual(law(f"truncated({text}, lower=a)").inverse_cdf(0.5, a=lower),
                                       lower + math.log(2), delta=1e-7)


class Arcs(unittest.TestCase):
    def test_a_drawn_arc_is_the_constant_one(self):
        drawn = law("truncated(von_mises(0, 2), a, b)")
        moving = law("truncated(von_mises(m, 2), a, b)")
        for a, b in (0, 2 * math.pi), (-1, 2), (2, 5), (-20, -18), (1, 30):
            fixed = law(f"truncated(von_mises(0, 2), {a!r}, {b!r})")
            p = np.array([0.1, 0.4, 0.8])
            x = fixed.inverse_cdf(p)
            assert_allclose(drawn.cdf(x, a=a, b=b), p, rtol=1e-7)
            assert_allclose(moving.cdf(x, a=a, b=b, m=0), p, rtol=1e-7)
            assert_allclose(drawn.density(x, a=a, b=b), fixed.density(x), rtol=1e-7)
            assert_allclose(drawn.inverse_cdf(p, a=a, b=b), x, rtol=1e-7)
            below = (drawn.sample(1000, a=a, b=b, seed=1) < x[1]).mean()
            self.assertAlmostEqual(below, 0.4, delta=5 * 0.5 / math.sqrt(1000))


class Atoms(unittest.TestCase):
    def test_the_inverse_of_a_count_s_cdf_is_that_count(self):
        for text, k in [
            ("geometric(0.001)", np.arange(20000, 35000)),
            ("zipf(2.5)", np.arange(150000, 300000, 97)),
            ("poisson(10000)", np.arange(10500, 11000)),
        ]:
            counts = law(text)
            cdf = counts.cdf(k)
            rises = (counts.cdf(k - 1) < cdf) & (cdf < 1)
            assert_array_equal(counts.inverse_cdf(cdf[rises]), k[rises])

    def test_a_cdf_is_flat_between_counts(self):
        k = np.arange(1e6, 1e6 + 50)
        assert_array_equal(law("geometric(1e-6)").cdf(k + 0.5), law("geometric(1e-6)").cdf(k))

    def test_the_ends_are_those_of_the_values(self):
        assert_array_equal(law("normal(1, 0)").inverse_cdf([0, 1]), [1, 1])
        assert_array_equal(law("normal(1, s)").inverse_cdf([0, 1, 0, 1], s=[0, 0, 1e-30, 2]),
                           [1, 1, -np.inf, np.inf])
        assert_array_equal(law("-empirical([a, 1, 2])").inverse_cdf([0, 1], a=5), [-5, -1])
        assert_array_equal(law("poisson(m)").inverse_cdf(1, m=[0, 1e-30, 3]), [0, np.inf, np.inf])
        for text in "zipf(1.5)", "geometric(0.5)", "pmf(0.5^x, 1)", "censored(normal(), lower=1)":
            assert_array_equal(law(text).inverse_cdf([0, 1]), [1, np.inf])
