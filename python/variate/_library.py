"""The C library, and its errors as exceptions."""

import ctypes
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Optional, Union

PathLike = Union[str, "os.PathLike[str]"]

# ctypes frees the interpreter's lock for each call of a CDLL.
_library = ctypes.CDLL(str(Path(__file__).with_name("lib") / "libvariate.so.0"))


def function(name: str, result: Any, *arguments: Any) -> Any:
    """The library's variate_NAME, with its types as variate.h has them."""
    return ctypes.CFUNCTYPE(result, *arguments)((f"variate_{name}", _library))


class Error(Exception):
    """Bad input, or a run that failed. `line` and `column` count from 1, or are None. `where` is
    the experiment's file, or the keys that lead to the place in its dict, or None."""

    def __init__(
        self, message: str, line: int = 0, column: int = 0, where: Optional[str] = None
    ) -> None:
        super().__init__(message, line, column, where)
        self.where = where
        self.message = message
        self.line = line or None
        self.column = column or None

    def __str__(self) -> str:
        position = self.line and f"line {self.line}, column {self.column}"
        place = ", ".join(part for part in (self.where, position) if part)
        return f"{place}: {self.message}" if place else self.message


class Failure(ctypes.Structure):
    """A variate_error."""

    _fields_ = [
        ("kind", ctypes.c_int),
        ("line", ctypes.c_uint),
        ("column", ctypes.c_uint),
        ("message", ctypes.c_char * 1024),
    ]

    def error(self) -> Error:
        return Error(self.message.decode(errors="replace"), self.line, self.column)


def text_list(texts: Iterable[PathLike]) -> "ctypes.Array[ctypes.c_char_p]":
    """A list of strings as C takes it, with a NULL after the last."""
    encoded = [os.fsencode(text) for text in texts]
    return (ctypes.c_char_p * (len(encoded) + 1))(*encoded)


__version__: str = function("version", ctypes.c_char_p)().decode()
