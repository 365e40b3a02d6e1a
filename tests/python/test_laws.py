"""variate.law. Statistical bounds are five standard errors: one false alarm in a million."""

import math
import os
import pickle
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import variate


class Case(unittest.TestCase):
    def refuses(self, part, call, *arguments, **keywords):
        with self.assertRaises(variate.Error) as caught:
            call(*arguments, **keywords)
        self.assertIn(part, str(caught.exception))


class Draws(Case):
    def test_a_seed_gives_one_sequence_however_long(self):
        gamma = variate.law("gamma(2, scale=3)")
        x = gamma.sample(100_000, seed=1)
        self.assertAlmostEqual(x.mean(), 6, delta=5 * math.sqrt(18 / len(x)))
        assert_array_equal(gamma.sample((10, 7), seed=1).ravel(), x[:70])
        self.assertEqual(gamma.sample(seed=1), x[0])
        self.assertNotEqual(gamma.sample(seed=1, stream=1), x[0])
        self.assertNotEqual(gamma.sample(seed=1, engine="philox"), x[0])
        self.assertEqual(pickle.loads(pickle.dumps(gamma)).sample(seed=1), x[0])
        self.assertEqual(gamma.sample(0).shape, (0,))

    def test_unseeded_draws_are_new_in_each_call_and_process(self):
        normal = variate.law("normal()")
        first = normal.sample(seed=1), normal.sample()
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            os.write(writer, repr(normal.sample()).encode())
            os._exit(0)
        os.waitpid(child, 0)
        self.assertEqual(len({*first, normal.sample(), float(os.read(reader, 99))}), 4)
        os.close(reader)
        os.close(writer)

    def test_a_generator_moves_on(self):
        normal = variate.law("normal()")
        rng, same = np.random.default_rng(3), np.random.default_rng(3)
        first = normal.sample(seed=rng)
        self.assertEqual(first, normal.sample(seed=same))
        self.assertNotEqual(first, normal.sample(seed=rng))

    def test_threads_share_a_law(self):
        beta = variate.law("beta(a, 3)")
        a = np.linspace(1, 5, 20_000)
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda seed: beta.sample(a=a, seed=seed), range(8)))
        for seed, result in enumerate(results):
            assert_array_equal(result, beta.sample(a=a, seed=seed))

    def test_names_broadcast(self):
        law = variate.law("normal(m, s)")
        self.assertEqual(law.names, ("m", "s"))
        m = np.arange(30_000.0).reshape(3, -1).T[::-1]
        assert_array_equal(law.sample(m=m, s=0), m)
        x = law.sample((50_000, 2), m=[10, 20], s=np.float32(2), seed=1)
        assert_allclose(x.mean(axis=0), [10, 20], atol=5 * 2 / math.sqrt(len(x)))
        self.assertEqual(law.sample(m=[[1], [2]], s=[1, 2, 3]).shape, (2, 3))
        self.refuses("do not broadcast", law.sample, m=[1, 2], s=[1, 2, 3])
        self.refuses("size is (1,)", law.sample, 1, m=[1, 2], s=1)

    def test_one_draw_follows_its_numbers(self):
        law = variate.law("uniform(a, b)")
        for k in range(3):
            self.assertTrue(k < law.sample(b=k + 0.5, a=k) < k + 0.5)
        self.assertEqual(law.sample(a=0, b=1, seed=1), variate.law("uniform(a, b)").sample(
            a=0, b=1, seed=1))
        self.refuses("lower must not be above upper", law.sample, a=2, b=1)
        self.refuses("no free name c", law.sample, a=1, b=2, c=3)

    def test_counts_are_integers(self):
        counts = variate.law("binomial(n, 1)").sample(n=[0, 3, 2**53])
        self.assertEqual(counts.dtype, np.int64)
        assert_array_equal(counts, [0, 3, 2**53])
        self.assertIs(type(variate.law("poisson(3)").sample()), int)

    def test_a_vector_is_the_last_axis(self):
        law = variate.law("categorical(w)")
        assert_array_equal(law.sample(w=np.eye(3)), [1, 2, 3])
        assert_array_equal(law.sample(2, w=[0, 1]), [2, 2])
        self.assertEqual(variate.law("empirical(2 * v)", v=[4]).sample(), 8)
        assert_array_equal(variate.law("normal(sum(s * w^2), 0)").sample(w=np.eye(2) + 1, s=2),
                           [10, 10])
        self.assertEqual(variate.law("normal(w[2], 0)").sample(w=[1, 2, 30]), 2)
        self.assertEqual(variate.law("sphere(d)").sample(5, d=3).shape, (5, 3))

    def test_a_name_may_be_x_outside_a_density(self):
        self.assertEqual(variate.law("normal(x, 0)").sample(x=3), 3)
        self.assertEqual(variate.law("pdf(exp(-pi * abs(x)^k))").names, ("k",))

    def test_bad_input_names_its_place(self):
        self.refuses("line 1, column 1: there is no law named 'gama'", variate.law, "gama(a)")
        law = variate.law("poisson(m)")
        means = np.ones((3, 5000))
        means[2, 17] = np.nan
        self.refuses("at index [2, 17]: poisson: mean", law.sample, m=means)
        self.refuses("needs a value for m", law.sample, 3)
        self.refuses("no free name mean", law.sample, mean=3)
        self.refuses("as seed=", variate.law("poisson(3)").sample, random_state=3)
        self.refuses("real numbers", law.sample, m=[1j])
        self.refuses("masked", law.sample, m=np.ma.array([1, 2], mask=[0, 1]))
        self.refuses("seed", law.sample, m=1, seed=-1)
        self.refuses("size", law.sample, 2.5, m=1)
        self.refuses("another name", variate.law, "negative_binomial(size, 0.5)")
        self.assertEqual(law.sample(m=0), 0)

    def test_a_signal_ends_a_long_call(self):
        def ring(*_):
            raise TimeoutError

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, ring))
        slow = variate.law("compound(1000, lognormal())")
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with self.assertRaises(TimeoutError):
            slow.sample(10**8)
        self.assertGreater(slow.sample(), 0)


class Functions(Case):
    def test_closed_forms(self):
        x = np.linspace(0, 40, 10_001)
        law = variate.law("gamma(2, scale=3)")
        survival = (1 + x / 3) * np.exp(-x / 3)
        assert_allclose(law.survival(x), survival, rtol=1e-13)
        assert_allclose(law.cdf(x), 1 - survival, atol=1e-14)
        assert_allclose(law.density(x), x / 9 * np.exp(-x / 3), rtol=1e-13)
        assert_allclose(law.inverse_cdf(law.cdf(x)), x, rtol=1e-9)
        self.assertEqual(law.log_density(-1), -math.inf)
        self.assertEqual(law.cdf(x[777]), law.cdf(x)[777])
        self.refuses("at index [1]: p is 2", law.inverse_cdf, [0.5, 2])

    def test_names_broadcast_with_the_points(self):
        rate, x = np.array([[1.0], [2.0]]), np.array([0.5, 1, 3])
        assert_allclose(variate.law("exponential(rate=x)").survival(x, x=rate), np.exp(-rate * x))
        assert_allclose(variate.law("pdf(exp(-r * x), lower=0)").survival(x, r=rate),
                        np.exp(-rate * x), rtol=1e-8)

    def test_a_number_means_what_an_array_of_it_does(self):
        law = variate.law("gamma(a)")
        for count in 3, 100_000:
            assert_array_equal(law.sample(count, a=2, seed=1), law.sample(a=[2] * count, seed=1))

    def test_vectors(self):
        assert_allclose(variate.law("dirichlet(a)").density([[0.2, 0.8]] * 2, a=[[1, 1], [2, 1]]),
                        [1, 0.4])
        assert_allclose(variate.law("uniform(0, [2, 4])").cdf(1), [0.5, 0.25])
        self.refuses("shape (2,)", variate.law("dirichlet([1, 1])").density, [0.2, 0.3, 0.5])


class Densities(Case):
    def test_a_function_is_a_law(self):
        for keyword, f in ("log_density", lambda x: 7 - x), ("density", lambda x: 7 * np.exp(-x)):
            law = variate.law(**{keyword: f}, lower=0)
            self.assertAlmostEqual(law.sample(10_000, seed=1).mean(), 1, delta=0.05)
            assert_allclose(law.cdf([1, 2]), 1 - np.exp([-1, -2]), rtol=1e-9)
            assert_allclose(law.log_density([-1, 3]), [-np.inf, -3], rtol=1e-9)

    def test_a_mass(self):
        law = variate.law(density=lambda k: k, lower=1, upper=3, discrete=True)
        assert_allclose(law.density([1, 2, 3]), [1 / 6, 2 / 6, 3 / 6])
        self.assertEqual(set(law.sample(500, seed=1)), {1, 2, 3})

    def test_an_exception_reaches_the_caller(self):
        calls = []

        def fails(x):
            calls.append(x)
            if len(calls) == failing_call:
                raise ZeroDivisionError
            return -x * x

        for failing_call in 1, 2, 5:
            calls.clear()
            self.assertRaises(ZeroDivisionError, variate.law, log_density=fails)
            self.assertEqual(len(calls), failing_call)
        law = variate.law(log_density=fails)
        failing_call = len(calls) + 1
        self.assertRaises(ZeroDivisionError, law.density, 0)
        self.assertAlmostEqual(law.density(0), 1 / math.sqrt(math.pi))

    def test_a_wrong_function_is_refused(self):
        self.refuses("an array to an array", variate.law, log_density=lambda x: -np.sum(x * x))
        self.refuses("real numbers", variate.law, log_density=lambda x: None)
        self.refuses("negative", variate.law, density=lambda x: x, lower=-1, upper=2)
        self.refuses("integra", variate.law, log_density=lambda x: 0 * x)
