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

# From here on, a sampler with tables for one value of a number repays the time to build it.
_MANY_DRAWS = 1 << 16
_KEPT_SAMPLERS = 8


class Binding(NamedTuple):
    """A constant, or with no values a parameter that differs between draws."""

    name: str
    shape: Shape
    values: Optional[bytes] = None


def constant(name: str, value: Array) -> Binding:
    return Binding(name, value.shape, value.tobytes())


def broadcast(shapes: Mapping[str, Shape]) -> Shape:
    distinct = set(shapes.values()) - {()}
    if len(distinct) <= 1:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise Error(f"the shapes do not broadcast together: {listed}") from None


def laid_out(array: Array, shape: Shape) -> Array:
    """The array with this shape, row by row in memory."""
    if array.shape != shape:
        array = np.broadcast_to(array, shape)
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


class LawText:
    def __init__(self, law: str, constants: Mapping[str, Any], plugins: Iterable[PathLike]) -> None:
        self.text = law
        self._encoded = text(law, "a law")
        # A sampler may be built after the current folder has changed.
        self.plugins = [os.fsdecode(os.path.abspath(text(path, "a plugin"))) for path in plugins]
        self.ranks = self._find_free_names()
        self.constants = {name: doubles(value, name).copy() for name, value in constants.items()}
        self._refuse_unknown(constants)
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

    def _refuse_unknown(self, given: Iterable[str]) -> None:
        for name in given:
            if name not in self.ranks:
                known = ", ".join(self.ranks) or "none"
                raise Error(f"{self.text} has no free name {name}; it has {known}")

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

    def read(self, given: Mapping[str, Any]) -> tuple[dict[str, Array], dict[str, Shape]]:
        """Each free name's values, and the shape of the draws that they are for."""
        self._refuse_unknown(given)
        arrays, batches = {}, {}
        for name, rank in self.ranks.items():
            if name not in given:
                hint = "; a density is a formula in x" if "pdf(" in self.text.lower() else ""
                raise Error(f"{self.text} needs a value for {name}, as in {name}=1{hint}")
            array = arrays[name] = doubles(given[name], name)
            if array.ndim < rank:
                raise Error(f"{name} must be a {('vector', 'matrix')[rank - 1]}, or many of them")
            batches[name] = array.shape[: array.ndim - rank]
        return arrays, batches

    def bind(self, arrays: Mapping[str, Array], draws: int) -> tuple[Sampler, list[str]]:
        """A sampler, and the names that are its parameters."""
        shared = {name for name, array in arrays.items() if array.ndim == self.ranks[name]}
        numbers = {name for name in shared if self.ranks[name] == 0}
        if numbers and draws < _MANY_DRAWS:
            try:  # so that a loop over a number's values builds one sampler
                return self._bind(arrays, shared - numbers)
            except Error:  # it may have to be constant, as a length does
                pass
        return self._bind(arrays, shared)

    def _bind(self, arrays: Mapping[str, Array], fixed: set[str]) -> tuple[Sampler, list[str]]:
        bindings = tuple(constant(name, array) if name in fixed
                         else Binding(name, array.shape[array.ndim - self.ranks[name] :])
                         for name, array in arrays.items())
        sampler = self._samplers.get(bindings)
        if not sampler:
            if len(self._samplers) >= _KEPT_SAMPLERS:
                self._samplers = {}
            sampler = self._samplers[bindings] = self._build(bindings)
        return sampler, [name for name in arrays if name not in fixed]

    def argument(self, name: str, array: Array, batch: Shape) -> Argument:
        shape = array.shape[array.ndim - self.ranks[name] :]
        width = math.prod(shape)
        if array.size == width:
            return Argument(laid_out(array, array.shape), 0)
        return Argument(laid_out(array, batch + shape), width)
