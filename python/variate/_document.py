"""An experiment that is a dict, as YAML. Each key has a line of its own, so the line of an error
leads back to the key."""

import os
import re
from collections.abc import Mapping
from typing import Any, Union

import numpy as np

from ._library import Error
from ._values import real_array

Keys = tuple[Union[str, int], ...]

_DEEPEST = 200
_PLAIN_KEY = re.compile(r"(?!null$)[a-z_]\w*", re.ASCII | re.IGNORECASE)
_NEEDS_ESCAPE = re.compile('[\0-\x1f"\\\\\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]')


def _quoted(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text) + '"'


def _place(keys: Keys) -> str:
    return "experiment" + "".join(f"[{key!r}]" for key in keys)


def _is_data(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return len(value) > 100 and all(isinstance(item, (int, float)) for item in value)
    return hasattr(value, "__array__") and np.ndim(value) > 0


def _scalar(value: Any, keys: Keys) -> str:
    if isinstance(value, (str, os.PathLike)):
        return _quoted(os.fsdecode(value))
    if isinstance(value, bool):  # formulas have no words for these
        return str(value).lower() if keys[0] == "output" else str(int(value))
    if isinstance(value, (int, float)):
        return float.__repr__(value) if isinstance(value, float) else int.__repr__(value)
    if value is None:
        return "null"
    raise Error(f"{value!r:.80} is no number, formula, list or dict", where=_place(keys))


class Document:
    """`text` is the YAML, and `constants` the data that are too long to go by way of text."""

    def __init__(self, experiment: Mapping[str, Any]) -> None:
        self.constants: dict[str, Any] = {}
        self._lines: list[str] = []
        self._keys: list[Keys] = []
        self._add_entries(experiment, ())
        self.text = "\n".join(self._lines) + "\n"

    def locate(self, error: Error) -> Error:
        """The same error, with keys in place of the lines that its author never saw."""

        def place_of(line: int) -> str:
            return _place(self._keys[line - 1] if line <= len(self._keys) else ())

        message = re.sub(r"on line (\d+)", lambda at: f"at {place_of(int(at[1]))}", error.message)
        return Error(message, where=place_of(error.line) if error.line else None)

    def _add_entries(self, entries: Mapping[str, Any], keys: Keys) -> None:
        for key, value in entries.items():
            if not isinstance(key, str):
                raise Error(f"a key must be a string, not {key!r}", where=_place(keys))
            label = key if _PLAIN_KEY.fullmatch(key) else _quoted(key)
            self._add(f"{label}:", value, (*keys, key))

    def _add(self, label: str, value: Any, keys: Keys) -> None:
        if len(keys) > _DEEPEST:
            raise Error(f"this is nested deeper than {_DEEPEST}", where=_place(keys[:3]))
        value = self._plain(value, keys)
        self._keys.append(keys)
        self._lines.append("  " * (len(keys) - 1) + label)
        if not isinstance(value, (Mapping, list, tuple, range)):
            self._lines[-1] += " " + _scalar(value, keys)
        elif not value:
            self._lines[-1] += " {}" if isinstance(value, Mapping) else " []"
        elif isinstance(value, Mapping):
            self._add_entries(value, keys)
        else:
            for index, item in enumerate(value):
                self._add("-", item, (*keys, index))

    def _plain(self, value: Any, keys: Keys) -> Any:
        """Sets data aside, and turns NumPy's other values into Python's."""
        if keys[0] == "constants" and len(keys) == 2 and _is_data(value):
            self.constants[str(keys[1])] = real_array(value, _place(keys))
            return "from_memory"
        if keys[0] == "variables" and keys[2:] == ("observed",) and _is_data(value):
            name = f"observed_{keys[1]}_"
            self.constants[name] = real_array(value, _place(keys))
            return name
        if np.ma.is_masked(value):  # type: ignore[no-untyped-call]
            raise Error("this has masked elements; drop them or fill them in", where=_place(keys))
        return np.asarray(value).tolist() if hasattr(value, "__array__") else value
