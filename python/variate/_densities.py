"""Laws whose density is a Python function."""

import ctypes
import math
import threading
from ctypes import POINTER, c_bool, c_double, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
from numpy.typing import ArrayLike

from ._callbacks import Callbacks
from ._functions import Batch
from ._library import Error, Failure, function
from ._samplers import Sampler
from ._values import Array, doubles, view


class _Density(ctypes.Structure):
    _fields_ = [
        ("log_density", c_void_p),
        ("data", c_void_p),
        ("lower", c_double),
        ("upper", c_double),
        ("points", c_void_p),
        ("point_count", c_size_t),
        ("integer", c_bool),
    ]


_new_sampler = function("sampler_from_array_density", c_void_p, POINTER(_Density), POINTER(Failure))


@dataclass(frozen=True)
class Density:
    call: Callable[[Array], ArrayLike]
    is_logarithm: bool
    lower: float = -math.inf
    upper: float = math.inf
    points: ArrayLike = ()
    discrete: bool = False

    def __str__(self) -> str:
        keyword = "log_density" if self.is_logarithm else "density"
        return f"{keyword}={self.call!r}, lower={self.lower}, upper={self.upper}"

    def fixed_sampler(self) -> Sampler:
        return _CallingSampler(self)

    def serve(self, address: int) -> None:
        batch = Batch.from_address(address)
        x = view(batch.arguments[0].values, batch.n)
        with np.errstate(all="ignore"):  # the search for mass goes far beyond it
            values = doubles(self.call(x.copy()), "the density")
            if values.shape != (batch.n,):
                raise Error(f"the density at {batch.n} points has the shape {values.shape}; it "
                            "must map an array to an array, as np.vectorize(f) does")
            if not self.is_logarithm and (values < 0).any():
                raise Error(f"the density is negative at {x[values < 0][0]}; check lower and upper")
            view(batch.values, batch.n)[:] = values if self.is_logarithm else np.log(values)


class _CallingSampler(Sampler):
    def __init__(self, density: Density) -> None:
        self._callbacks = Callbacks()
        self._turn = threading.RLock()
        points = doubles(density.points, "points").flatten()
        given = _Density(self._callbacks.add(density.serve), None, density.lower, density.upper,
                         points.ctypes.data, points.size, density.discrete)
        failure = Failure()
        handle = _new_sampler(given, failure)
        if not handle:
            self._callbacks.raise_exception()
            raise failure.error()
        super().__init__(handle)

    def evaluate(self, *arguments: Any) -> Array:
        with self._turn:
            try:
                return super().evaluate(*arguments)
            except Error as error:
                failure = error
            self._callbacks.raise_exception()
            raise failure
