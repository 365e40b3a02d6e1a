"""Fills a NumPy array from Variate, through ctypes.

usage: python3 library.py "$(pkg-config --variable=libdir variate)/libvariate.so"
"""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray


class Error(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_int),
        ("line", ctypes.c_uint),
        ("column", ctypes.c_uint),
        ("message", ctypes.c_char * 1024),
    )


SIGNATURES = {
    "variate_sampler_new": (c_void_p, [c_char_p, c_void_p, POINTER(Error)]),
    "variate_sampler_dimension": (c_size_t, [c_void_p]),
    "variate_sampler_free": (None, [c_void_p]),
    "variate_stream_new": (c_void_p, [c_void_p, c_char_p, c_uint64, c_uint64, POINTER(Error)]),
    "variate_fill": (c_bool, [c_void_p, c_void_p, c_size_t, POINTER(Error)]),
    "variate_stream_free": (None, [c_void_p]),
}


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name, (result, arguments) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def sample(library: ctypes.CDLL, law: str, draws: int, seed: int) -> NDArray[np.float64]:
    """Returns a row for each draw."""
    error = Error()

    def checked(result: int | None) -> int:
        if not result:
            raise ValueError(error.message.decode())
        return result

    with ExitStack() as cleanup:
        sampler = checked(library.variate_sampler_new(law.encode(), None, error))
        cleanup.callback(library.variate_sampler_free, sampler)
        stream = checked(library.variate_stream_new(sampler, None, seed, 0, error))
        cleanup.callback(library.variate_stream_free, stream)
        values = np.empty((draws, library.variate_sampler_dimension(sampler)))
        checked(library.variate_fill(stream, values.ctypes.data, values.size, error))
    return values


if __name__ == "__main__":
    shares = sample(load(sys.argv[1]), "dirichlet([1, 2, 7])", 1_000_000, seed=42)
    print(shares.shape, shares.mean(axis=0).round(2))
