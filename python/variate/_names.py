"""A law's text, and its samplers for the values that callers give to its free names."""

import ctypes
import math
import os
from collections.abc import Iterable, Mapping
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_uint, c_void_p
from typing import Any, NamedTuple, Optional

import numpy as np

from ._library import Error, Failure, PathLike, function, text_list
from ._samplers import Argument, Sampler, Shape
from ._values import Array, doubles, text


class _Name(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("rows", c_size_t), ("columns", c_size_t), ("values", c_char_p)]


_OnName = ctypes.CFUNCTYPE(None, c_char_p, c_uint, c_void_p)
_each_free_name = function("each_free_name", c_bool, c_char_p, c_void_p, _OnName, c_void_p,
                           POINTER(Failure))
_new_sampler = function("sampler_with_names", c_void_p, c_char_p, POINTER(_Name), c_size_t,
                        c_void_p, POINTER(Failure))

_KEPT_SAMPLERS = 8


class Binding(NamedTuple):
    """A constant, or with no values a parameter that differs between draws."""

    name: str
    shape: Shape
    values: Optional[bytes] = None


def constant(name: str, value: Array) -> Binding:
    return Binding(name, value.shape, value.tobytes())


def laid_out(array: Array, shape: Shape) -> Array:
    """The array with this shape, row by row in memory."""
    if array.shape != shape:
        array = np.broadcast_to(array, shape)
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


class Parameter(NamedTuple):
    name: str
    array: Array
    batch: Shape  # the array's first axes, which count draws

    def argument(self, batch: Shape) -> Argument:
        """For draws of a shape that its own broadcasts to."""
        shape = self.array.shape[len(self.batch) :]
        width = math.prod(shape)
        if self.array.size == width:
            return Argument(laid_out(self.array, self.array.shape), 0)
        return Argument(laid_out(self.array, batch + shape), width)


class Call(NamedTuple):
    sampler: Sampler
    parameters: list[Parameter]

    def batch(self, name: str, shape: Shape) -> Shape:
        """The shape that the parameters and one more broadcast to, as in NumPy."""
        distinct = {shape, *(parameter.batch for parameter in self.parameters)} - {()}
        if len(distinct) <= 1:
            return distinct.pop() if distinct else ()
        try:
            return np.broadcast_shapes(*distinct)
        except ValueError:
            listed = [(name, shape), *((one.name, one.batch) for one in self.parameters)]
            shapes = ", ".join(f"{label} has {own}" for label, own in listed if own)
            raise Error(f"the shapes do not broadcast together: {shapes}") from None

    def arguments(self, batch: Shape) -> list[Argument]:
        return [parameter.argument(batch) for parameter in self.parameters]


class LawText:
    def __init__(self, law: str, constants: Mapping[str, Any], plugins: Iterable[PathLike]) -> None:
        self.text = law
        self._encoded = text(law, "a law")
        # A sampler may be built after the current folder has changed.
        self.plugins = [os.fsdecode(os.path.abspath(text(path, "a plugin"))) for path in plugins]
        self.ranks = self._find_free_names()
        self.constants = {name: doubles(value, name).copy() for name, value in constants.items()}
        self.refuse_unknown(constants)
        self._fixed = tuple(constant(name, value) for name, value in self.constants.items())
        self.ranks = {name: rank for name, rank in self.ranks.items() if name not in constants}
        self._samplers: dict[tuple[Binding, ...], Sampler] = {}

    def __str__(self) -> str:
        return ", ".join([repr(self.text), *(f"{name}=..." for name in self.constants)])

    def __reduce__(self) -> tuple[Any, ...]:
        return LawText, (self.text, self.constants, self.plugins)

    def fixed_sampler(self) -> Sampler:
        return self._build(())

    def _find_free_names(self) -> dict[str, int]:
        ranks: dict[str, int] = {}
        note = _OnName(lambda name, rank, _: ranks.update({name.decode(): rank}))
        failure = Failure()
        if not _each_free_name(self._encoded, text_list(self.plugins), note, None, failure):
            raise failure.error()
        return ranks

    def refuse_unknown(self, given: Iterable[str]) -> None:
        for name in given:
            if name not in self.ranks:
                known = ", ".join(self.ranks) or "none"
                hint = "; pass that as seed=" if name in ("random_state", "rng") else ""
                raise Error(f"{self.text} has no free name {name}; it has {known}{hint}")

    def _build(self, bindings: tuple[Binding, ...]) -> Sampler:
        names = []
        for name, shape, values in self._fixed + bindings:
            if len(shape) > 2 or 0 in shape:
                raise Error(f"{name} must be a number, a vector or a matrix, not of shape {shape}")
            names.append(_Name(name.encode(), *(*shape, 0, 0)[:2], values))
        failure = Failure()
        handle = _new_sampler(self._encoded, (_Name * len(names))(*names), len(names),
                              text_list(self.plugins), failure)
        if not handle:
            raise failure.error()
        return Sampler(handle)

    def bind(self, given: Mapping[str, Any]) -> Call:
        """The sampler for one call's values of the free names."""
        if given.keys() != self.ranks.keys():
            self.refuse_unknown(given)
            name = next(name for name in self.ranks if name not in given)
            hint = "; a density is a formula in x" if "pdf(" in self.text.lower() else ""
            raise Error(f"{self.text} needs a value for {name}, as in {name}=1{hint}")

        bindings, parameters = [], []
        for name, rank in self.ranks.items():
            array = doubles(given[name], name)
            axes = max(array.ndim - rank, 0)
            if array.ndim > 0 and axes == 0:  # so a covariance is factored once, not for each draw
                bindings.append(constant(name, array))
            else:
                bindings.append(Binding(name, array.shape[axes:]))
                parameters.append(Parameter(name, array, array.shape[:axes]))
        try:
            return Call(self._sampler(tuple(bindings)), parameters)
        except Error:
            numbers = {name: constant(name, array) for name, array, _ in parameters
                       if array.ndim == 0}
            if not numbers:
                raise
        # A number may have to be constant, as a length does.
        return Call(self._sampler(tuple(numbers.get(one.name, one) for one in bindings)),
                    [parameter for parameter in parameters if parameter.name not in numbers])

    def _sampler(self, bindings: tuple[Binding, ...]) -> Sampler:
        sampler = self._samplers.get(bindings)
        if not sampler:
            if len(self._samplers) >= _KEPT_SAMPLERS:
                self._samplers = {}
            sampler = self._samplers[bindings] = self._build(bindings)
        return sampler
