"""Python's values as the library takes them, and its arrays as NumPy's."""

import ctypes
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import Error, PathLike

Array = NDArray[np.float64]

# One type serves arrays of every length, since making a type is slow.
_Doubles = ctypes.c_double * 2**44


def view(address: int, count: int, owner: object = None) -> Array:
    """The library's doubles, with no copy. The array keeps their owner alive."""
    doubles = _Doubles.from_address(address)
    if owner is not None:
        setattr(doubles, "owner", owner)
    return np.frombuffer(doubles, np.float64, count)  # type: ignore[call-overload, no-any-return]


def shape_of(rows: int, columns: int) -> tuple[int, ...]:
    """NumPy's shape for that of variate.h."""
    return (rows, columns) if columns else (rows,) if rows else ()


def real_array(value: Any, what: str) -> NDArray[Any]:
    """Refuses all that a conversion to doubles would change without a word."""
    if type(value) is not np.ndarray:
        if np.ma.is_masked(value):  # type: ignore[no-untyped-call]
            raise Error(f"{what} has masked elements; drop them or fill them in")
        try:
            value = np.asarray(value)
        except ValueError:
            raise Error(f"{what} has rows of unequal length") from None
    array: NDArray[Any] = value
    kind = array.dtype.kind
    if kind not in "fiub":
        others = (item for item in array.flat if not isinstance(item, (int, float)))
        found = repr(next(others, array.dtype))[:80] if kind in "OSU" else array.dtype
        raise Error(f"{what} must be real numbers, but has {found}")
    if kind in "iu" and array.size and max(int(array.max()), -int(array.min())) > 2**53:
        raise Error(f"{what} has a whole number past 2^53; to have it rounded, make it a float")
    return array


def doubles(value: Any, what: str) -> Array:
    if type(value) is float:
        return np.array(value)
    return real_array(value, what).astype(np.float64, copy=False)


def whole(value: Any, what: str, least: int, bits: int) -> int:
    """ctypes would wrap a number that is out of range."""
    is_number = isinstance(value, (int, float, np.integer, np.floating))
    if not (is_number and least <= value and value < 2**bits and value == int(value)):
        raise Error(f"{what} must be a whole number from {least}, below 2^{bits}, not {value!r}")
    return int(value)


def read_seed(seed: Any) -> int:
    """A NumPy generator gives one, and moves on."""
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    return whole(seed, "seed", 0, 63)


def text(value: PathLike, what: str) -> bytes:
    """C would end the text at a NUL."""
    if not isinstance(value, (str, os.PathLike)) or b"\0" in os.fsencode(value):
        raise Error(f"{what} must be a string or a path with no NUL in it, not {value!r}")
    return os.fsencode(value)
