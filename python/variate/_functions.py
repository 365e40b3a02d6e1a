"""Python functions that formulas call."""

import ctypes
import math
import struct
from dataclasses import dataclass
from functools import partial
from typing import Any, Callable, Optional, Union

import numpy as np

from ._library import Error
from ._values import Array, real_array, shape_of, view, whole

_MOST_LAYOUTS = 100


@dataclass(frozen=True)
class Function:
    """A function for `run`, where a bare one will not do.

    `shape` is that of its value for one draw. An `elementwise` function takes numbers, and is
    applied to each element of a vector. A `noisy` one draws random numbers of its own, so each
    call of it in a formula is a random variable.
    """

    call: Callable[..., Any]
    shape: Union[int, tuple[int, ...]] = ()
    elementwise: bool = False
    noisy: bool = False


class _Argument(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("rows", ctypes.c_size_t),
        ("columns", ctypes.c_size_t),
        ("varies", ctypes.c_bool),
        ("values", ctypes.c_void_p),
    ]

    def reader(self, n: int) -> Callable[[], Array]:
        """Makes what copies the argument, with the draws along its first axis."""
        shape = shape_of(self.rows, self.columns)
        if self.varies:
            return _draws_first(self.values, shape, n).copy
        constant = view(self.values, math.prod(shape)).reshape(shape)
        return lambda: np.broadcast_to(constant.copy(), (n, *shape))


class Batch(ctypes.Structure):
    _fields_ = [
        ("n", ctypes.c_size_t),
        ("argument_count", ctypes.c_size_t),
        ("arguments", ctypes.POINTER(_Argument)),
        ("values", ctypes.c_void_p),
    ]


def _draws_first(address: int, shape: tuple[int, ...], n: int) -> Array:
    return view(address, math.prod(shape) * n).reshape(*shape, n).transpose(-1, *range(len(shape)))


class _Layout:
    """Where a batch lies in the library's memory. Most batches lie where the last did, and to
    look at them afresh would take longer than most functions do."""

    def __init__(self, address: int, shape: tuple[int, ...]) -> None:
        batch = Batch.from_address(address)
        arguments = batch.arguments[: batch.argument_count]
        table = (_Argument * len(arguments)).from_address(ctypes.addressof(arguments[0]))
        self._fields = partial(struct.Struct("PNN?P" * len(arguments)).unpack, table)
        self._first_fields = self._fields()
        self.by_position = [each.reader(batch.n) for each in arguments if not each.name]
        self.by_name = [(each, each.reader(batch.n)) for each in arguments if each.name]
        self.out = _draws_first(batch.values, shape, batch.n)

    def still_holds(self) -> bool:
        return self._fields() == self._first_fields


class Declaration(ctypes.Structure):
    """A variate_function."""

    _fields_ = [
        ("name", ctypes.c_char_p),
        ("call", ctypes.c_void_p),
        ("data", ctypes.c_void_p),
        ("rows", ctypes.c_size_t),
        ("columns", ctypes.c_size_t),
        ("elementwise", ctypes.c_bool),
        ("thread_safe", ctypes.c_bool),
        ("noisy", ctypes.c_bool),
    ]


class Callback:
    """Passes the library's batches to one function."""

    def __init__(self, name: str, function: Union[Function, Callable[..., Any]]) -> None:
        if not isinstance(function, Function):
            is_scalar = isinstance(function, np.ufunc) and not function.signature
            function = Function(function, elementwise=is_scalar)
        if not callable(function.call):
            raise Error(f"the function {name} must be callable, not {function.call!r:.80}")
        shape = function.shape if isinstance(function.shape, (tuple, list)) else (function.shape,)
        if len(shape) > 2:
            raise Error(f"the value of {name} may have at most two axes, not the shape {shape}")
        self._what = f"the value of {name}"
        self._layouts: dict[bytes, _Layout] = {}
        self.function = function
        self.shape = tuple(whole(length, f"a length of {name}'s value", 1, 53) for length in shape)

    def declaration(self, name: bytes, call: Optional[int]) -> Declaration:
        rows, columns = (*self.shape, 0, 0)[:2]
        function = self.function
        return Declaration(
            name, call, None, rows, columns, function.elementwise, False, function.noisy
        )

    def serve(self, address: int) -> None:
        key = bytes(Batch.from_address(address))
        layout = self._layouts.get(key)
        if not (layout and layout.still_holds()):
            if len(self._layouts) > _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = _Layout(address, self.shape)
        by_position = [read() for read in layout.by_position]
        by_name = {argument.name.decode(): read() for argument, read in layout.by_name}
        self._store(self.function.call(*by_position, **by_name), layout.out)

    def _store(self, given: Any, out: Array) -> None:
        value = real_array(given, self._what)
        if value.shape == out.shape:
            out[...] = value
            return
        mend = "the draws go along the first axis, as in x[:, 0] and x.sum(axis=1)"
        if value.shape[:1] == out.shape[:1] and value.ndim <= 3:
            mend = f"if that is meant, pass it as variate.Function(f, shape={value.shape[1:]})"
        raise Error(
            f"{self._what} for a batch of {len(out)} has the shape {value.shape}, "
            f"and not {out.shape}; {mend}"
        )
