"""What a run found. A result is plain data, apart from the library's memory under its draws."""

import ctypes
import json
import math
import re
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Optional, Union

import numpy as np

from ._library import Error, Failure, function
from ._values import Array, shape_of, view

_AS_TABLE, _AS_HTML = 0, 3


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number, or the arrays of a vector's. Where `reason` says why it is not reliable, `error`
    and `interval` are NaN. `ess` and `rhat` are NaN except from chains."""

    name: str
    value: Any
    error: Any
    interval: tuple[Any, Any]
    ess: Any
    rhat: Any
    reason: Optional[str]
    elements: tuple["Estimate", ...] = field(default=())

    @property
    def reliable(self) -> bool:
        return self.reason is None

    def __repr__(self) -> str:
        if self.reason:
            return f"<{self.name} = {self.value}, NOT RELIABLE: {self.reason}>"
        return f"<{self.name} = {self.value} ± {self.error}>"


def _join(name: str, elements: list[Estimate]) -> Estimate:
    last = re.fullmatch(r"\[(\d+)\]\[(\d+)\]", elements[-1].name[len(name) :])
    is_matrix = last and int(last[1]) * int(last[2]) == len(elements)
    shape = (int(last[1]), -1) if last and is_matrix else (-1,)
    figures = np.array([(e.value, e.error, *e.interval, e.ess, e.rhat) for e in elements])
    value, error, low, high, ess, rhat = (row.reshape(shape) for row in figures.T.copy())
    reason = next((f"{e.name}: {e.reason}" for e in elements if e.reason), None)
    return Estimate(name, value, error, (low, high), ess, rhat, reason, tuple(elements))


class Estimates(Mapping[str, Estimate]):
    """Goes through the numbers, such as "q[2]". A vector's own name, "q", gives it whole."""

    def __init__(self, numbers: list[Estimate]) -> None:
        self._numbers = {estimate.name: estimate for estimate in numbers}
        self._wholes: dict[str, Estimate] = {}

    def __getitem__(self, name: str) -> Estimate:
        found = self._numbers.get(name) or self._wholes.get(name)
        if found:
            return found
        elements = [e for e in self._numbers.values() if e.name.startswith(f"{name}[")]
        if not elements:
            raise KeyError(name)
        return self._wholes.setdefault(name, _join(name, elements))

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._numbers.values())) or "<no estimates>"


class Way(NamedTuple):
    """One way for the event of a probability to happen, with its likeliest point."""

    estimate: str
    share: float
    distance: float
    point: dict[str, float]
    scores: dict[str, float]


@dataclass(eq=False, repr=False)
class Result:
    """One run, or one point of a sweep."""

    estimates: Estimates
    draws: dict[str, Array]
    settings: dict[str, float]
    reliable: bool
    warnings: list[str]
    remark: Optional[str]
    seed: int
    samples: int
    evaluations: int
    efficiency: float
    chains: int
    weighted: bool
    json: str
    _table: str
    _html: str

    @cached_property
    def details(self) -> dict[str, Any]:
        """All that `variate run --json` prints."""
        return dict(json.loads(self.json))

    @property
    def ways(self) -> list[Way]:
        """Under the adaptive method: by estimate, the largest share first."""
        estimates = self.details["estimates"].items()
        return [Way(name, **way) for name, figures in estimates for way in figures.get("ways", ())]

    @property
    def weights(self) -> Optional[Array]:
        """Of the kept draws, with a sum of 1; None if they need none."""
        if not self.weighted:
            return None
        log_weight = self.draws["log_weight"]
        weights: Array = np.exp(log_weight - log_weight.max(initial=-np.inf))
        weights /= weights.sum()
        return weights

    def by_chain(self, name: str) -> Array:
        """A variable's kept draws as chains x draws x elements, cut to the shortest chain."""
        if not self.chains or "efficiency" in self.details:
            raise Error("by_chain needs the kept draws of chains, with no gaps left by 'where'")
        length = self.samples // self.chains
        chain, draw = (self.draws[label].astype(np.intp) - 1 for label in ("chain", "draw"))
        rows = np.empty((self.chains, length + 1), np.intp)
        rows[chain, draw] = np.arange(len(chain))
        return self.draws[name].take(rows[:, :length], axis=0)

    def _kept(self) -> str:
        kept = ", ".join(f"{name} {draws.shape}" for name, draws in self.draws.items())
        caution = "; these are WEIGHTED, so average them with .weights"
        return kept and f"draws: {kept}{caution * self.weighted}"

    def _notes(self) -> list[str]:
        return [note for note in (self._kept(), self.remark) if note]

    def __repr__(self) -> str:
        return (self._table + "\n".join(self._notes())).rstrip()

    def _repr_html_(self) -> str:
        from html import escape  # only a notebook pays for this import

        notes = (f"<div class=variate><p class=note>{escape(n)}</p></div>" for n in self._notes())
        return self._html + "".join(notes)


class Sweep(list[Result]):
    """A result for each point of a sweep."""

    def __init__(self, results: list[Result], html: str) -> None:
        super().__init__(results)
        self._shown = results, html

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> Optional[str]:
        results, html = self._shown
        return html if self == results else None


class _Estimate(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        *((name, ctypes.c_double) for name in ("value", "error", "low", "high", "ess", "rhat")),
        ("reason", ctypes.c_char_p),
    ]

    def copy(self) -> Estimate:
        name, interval, reason = _decode(self.name), (self.low, self.high), _decode(self.reason)
        return Estimate(name, self.value, self.error, interval, self.ess, self.rhat, reason or None)


class _Setting(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("value", ctypes.c_double)]


class _Draws(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        *((name, ctypes.c_size_t) for name in ("count", "rows", "columns")),
        ("values", ctypes.c_void_p),
    ]

    def array(self, owner: object) -> Array:
        shape = (self.count, *shape_of(self.rows, self.columns))
        return view(self.values, math.prod(shape), owner).reshape(shape)


class _Result(ctypes.Structure):
    _fields_ = [
        ("reliable", ctypes.c_bool),
        ("seed", ctypes.c_uint64),
        ("samples", ctypes.c_uint64),
        ("setting_count", ctypes.c_size_t),
        ("settings", ctypes.POINTER(_Setting)),
        ("estimate_count", ctypes.c_size_t),
        ("estimates", ctypes.POINTER(_Estimate)),
        ("json", ctypes.c_char_p),
        ("partial", ctypes.c_bool),
        ("warning_count", ctypes.c_size_t),
        ("warnings", ctypes.POINTER(ctypes.c_char_p)),
        ("remark", ctypes.c_char_p),
        ("evaluations", ctypes.c_uint64),
        ("way_count", ctypes.c_size_t),
        ("ways", ctypes.c_void_p),
        ("efficiency", ctypes.c_double),
        ("kept_count", ctypes.c_size_t),
        ("kept", ctypes.POINTER(_Draws)),
        ("weighted", ctypes.c_bool),
        ("chains", ctypes.c_uint64),
    ]


_handle = ctypes.c_void_p
_count = function("results_count", ctypes.c_size_t, _handle)
_at = function("results_at", _handle, _handle, ctypes.c_size_t)
_free = function("results_free", None, _handle)
_text_of_one = function("result_text", _handle, _handle, ctypes.c_int, ctypes.POINTER(Failure))
_text_of_all = function("results_text", _handle, _handle, ctypes.c_int, ctypes.POINTER(Failure))
_free_text = function("text_free", None, _handle)


def _decode(text: Optional[bytes]) -> str:
    return (text or b"").decode(errors="replace")


def _text(write: Any, handle: int, form: int) -> str:
    failure = Failure()
    address = write(handle, form, failure)
    if not address:
        raise failure.error()
    try:
        return _decode(ctypes.string_at(address))
    finally:
        _free_text(address)


class Results:
    """Owns a variate_results, for as long as any of its draws are in use."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        weakref.finalize(self, _free, handle).atexit = False

    def convert(self) -> Union[Result, Sweep]:
        results = [self._result(_at(self._handle, i)) for i in range(_count(self._handle))]
        if not results[0].settings:
            return results[0]
        return Sweep(results, _text(_text_of_all, self._handle, _AS_HTML))

    def _result(self, address: int) -> Result:
        own = _Result.from_address(address)
        return Result(
            estimates=Estimates([e.copy() for e in own.estimates[: own.estimate_count]]),
            draws={_decode(kept.name): kept.array(self) for kept in own.kept[: own.kept_count]},
            settings={_decode(s.name): s.value for s in own.settings[: own.setting_count]},
            reliable=own.reliable,
            warnings=[_decode(warning) for warning in own.warnings[: own.warning_count]],
            remark=_decode(own.remark) or None,
            seed=own.seed,
            samples=own.samples,
            evaluations=own.evaluations,
            efficiency=own.efficiency,
            chains=own.chains,
            weighted=own.weighted,
            json=_decode(own.json),
            _table=_text(_text_of_one, address, _AS_TABLE),
            _html=_text(_text_of_one, address, _AS_HTML),
        )
