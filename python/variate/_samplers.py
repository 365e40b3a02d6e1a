"""The library's samplers and streams, on arrays that are already laid out as it takes them."""

import ctypes
import math
import os
import re
import secrets
import struct
import time
import weakref
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy.typing import NDArray

from ._library import Error, Failure, function
from ._values import shape_of, text

Shape = tuple[int, ...]


class Form(ctypes.Structure):
    _fields_ = [("rows", c_size_t), ("columns", c_size_t), ("integer", c_bool), ("joint", c_bool)]


class Argument(NamedTuple):
    """A parameter's values, and how many lie from one draw's to the next's."""

    values: NDArray[np.float64]
    step: int


_form = function("sampler_form", POINTER(Form), c_void_p)
_free_sampler = function("sampler_free", None, c_void_p)
_new_stream = function("stream_new", c_void_p, c_void_p, c_char_p, c_uint64, c_uint64, c_void_p)
_seed_stream = function("stream_seed", c_bool, c_void_p, c_uint64, c_uint64, c_void_p)
_free_stream = function("stream_free", None, c_void_p)

# An array of no length is the quickest way to pass a place in a buffer that can be written.
_rows_of: Any = (c_double * 0).from_buffer
_fill, _fill_integers = (function(name, c_bool, c_void_p, c_void_p, c_void_p, c_size_t, c_void_p)
                         for name in ("fill_with", "fill_integers"))
_next_with = function("next_with", c_double, c_void_p, c_char_p, c_void_p)
_evaluate = function("evaluate", c_bool, c_void_p, c_int, c_void_p, c_void_p, c_void_p, c_size_t,
                     c_void_p)

# A multiple of the library's tile, so that draws do not depend on where a call is cut.
_FIRST_PIECE = 1024
_PIECE_SECONDS = 0.02

# A child process must not go on with its parent's unseeded streams.
_process = [object()]
os.register_at_fork(after_in_child=lambda: _process.__setitem__(0, object()))


def _address(array: Any) -> int:
    try:  # three times as quick as array.ctypes
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    except TypeError:  # it is read-only
        return int(array.ctypes.data)


def _growing_pieces(count: int) -> Iterator[tuple[int, int]]:
    first, size = 0, _FIRST_PIECE
    while first < count:
        start = time.monotonic()
        yield first, min(size, count - first)
        first += size
        size *= 4 if time.monotonic() - start < _PIECE_SECONDS else 1


def _pieces(count: int) -> "Sequence[tuple[int, int]] | Iterator[tuple[int, int]]":
    """Ctrl-C is seen only between calls of the library, so a long one is cut into short ones."""
    return ((0, count),) if 0 < count <= _FIRST_PIECE else _growing_pieces(count)


def _arguments_from(first: int, arguments: Sequence[Argument]) -> "ctypes.Array[c_size_t]":
    """An array of variate_argument."""
    words = [word for values, step in arguments
             for word in (_address(values) + 8 * first * step, step)]
    return (c_size_t * len(words))(*words)


def _with_index(failure: Failure, first: int, batch: Shape) -> Error:
    """The library counts from the start of a piece, and knows of no axes."""
    def locate(found: "re.Match[str]") -> str:
        index = np.unravel_index(first + int(found[1]), batch)
        return f"at index [{', '.join(map(str, index))}]: " if batch else ""

    error = failure.error()
    return Error(re.sub(r"^at index (\d+): ", locate, error.message),
                 error.line or 0, error.column or 0)


class _Stream:
    def __init__(self, sampler: "_Handle", engine: Optional[str], seed: int, number: int) -> None:
        self.failure = Failure()
        self.failure_address = ctypes.addressof(self.failure)
        name = None if engine is None else text(engine, "engine")
        self.handle: int = _new_stream(sampler.value, name, seed, number, self.failure_address)
        if not self.handle:
            raise self.failure.error()
        weakref.finalize(self, _free_stream_of, self.handle, sampler).atexit = False


class _Handle:
    """Frees a sampler once its streams are gone. At exit, another thread may still be drawing."""

    def __init__(self, value: int) -> None:
        self.value = value
        weakref.finalize(self, _free_sampler, value).atexit = False


def _free_stream_of(stream: int, sampler: _Handle) -> None:
    """Takes the sampler only to keep it until now."""
    _free_stream(stream)


class Sampler:
    """Owns a variate_sampler. Threads may share it: each call takes a stream that is idle."""

    def __init__(self, handle: int) -> None:
        self._handle = _Handle(handle)
        self._idle: dict[Any, list[_Stream]] = {}
        form = _form(handle).contents
        self.shape: Shape = shape_of(form.rows, form.columns)
        self.joint: bool = form.joint
        self.type: type = np.int64 if form.integer else np.float64
        self._fill = _fill_integers if form.integer else _fill
        self._draw_bytes = ctypes.sizeof(c_double) * math.prod(self.shape)

    def _take(self, engine: Optional[str], seed: Optional[int],
              number: int) -> tuple[_Stream, list[_Stream]]:
        """A stream, and where to put it back unless it fails: each builds tables of its own."""
        idle = self._idle.setdefault((engine, seed is None and _process[0]), [])
        try:
            stream = idle.pop()
        except IndexError:
            first = secrets.randbits(63) if seed is None else seed
            return _Stream(self._handle, engine, first, number), idle
        if seed is None or _seed_stream(stream.handle, seed, number, stream.failure_address):
            return stream, idle
        raise stream.failure.error()

    def draw(self, batch: Shape, arguments: Sequence[Argument], engine: Optional[str],
             seed: Optional[int], number: int) -> NDArray[Any]:
        out: NDArray[Any] = np.empty(batch + self.shape, self.type)
        stream, idle = self._take(engine, seed, number)
        for first, count in _pieces(out.nbytes // self._draw_bytes):
            given = _arguments_from(first, arguments) if arguments else None
            rows = _rows_of(out, first * self._draw_bytes)
            if not self._fill(stream.handle, given, rows, count, stream.failure_address):
                raise _with_index(stream.failure, first, batch)
        idle.append(stream)
        return out

    def draw_one(self, arguments: Sequence[float], engine: Optional[str], seed: Optional[int],
                 number: int) -> float:
        stream, idle = self._take(engine, seed, number)
        packed = struct.pack(f"{len(arguments)}d", *arguments)
        x: float = _next_with(stream.handle, packed, stream.failure_address)
        if math.isnan(x):
            raise stream.failure.error()
        idle.append(stream)
        return int(x) if self.type is np.int64 else x

    def evaluate(self, number: int, batch: Shape, arguments: Sequence[Argument],
                 at: NDArray[np.float64]) -> NDArray[np.float64]:
        """`number` names one of the functions of variate_evaluate."""
        out = np.empty(batch if self.joint else at.shape)
        result_bytes = out.itemsize if self.joint else self._draw_bytes
        failure = Failure()
        for first, count in _pieces(out.nbytes // result_bytes):
            if not _evaluate(self._handle.value, number, _arguments_from(first, arguments),
                             _address(at) + first * self._draw_bytes,
                             _address(out) + first * result_bytes, count, ctypes.byref(failure)):
                raise _with_index(failure, first, batch)
        return out
