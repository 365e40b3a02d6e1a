"""Whole experiments."""

import ctypes
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Callable, Optional, Union

import numpy as np
from numpy.typing import ArrayLike

from ._document import Document
from ._functions import Callback, Declaration, Function
from ._job import Job, Progress
from ._library import Error, Failure, PathLike, function
from ._results import Result, Sweep
from ._values import read_seed, real_array, text, whole

_handle, _text, _size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
_from_file = function("job_from_file", _handle, _text, ctypes.POINTER(Failure))
_from_text = function("job_from_text", _handle, _text, ctypes.POINTER(Failure))
_set = function("job_set", None, _handle, _text)
_keep = function("job_keep", None, _handle, _text)
_set_seed = function("job_set_seed", None, _handle, ctypes.c_uint64)
_set_number = function("job_set_number", None, _handle, _text, ctypes.c_double)
_set_vector = function("job_set_vector", None, _handle, _text, _handle, _size)
_set_matrix = function("job_set_matrix", None, _handle, _text, _handle, _size, _size)
_set_function = function("job_set_function", None, _handle, ctypes.POINTER(Declaration))

# Each with its least value, and the bits that it must fit in.
_WHOLE_OPTIONS = {
    "samples": (function("job_set_samples", None, _handle, ctypes.c_uint64), 1, 54),
    "threads": (function("job_set_threads", None, _handle, _size), 0, 32),
}
_TEXT_OPTIONS = {
    name: function(f"job_set_{name}", None, _handle, _text)
    for name in ("engine", "output", "report", "table", "checkpoint")
}


class UnreliableWarning(UserWarning):
    """A run ended with a result that cannot be trusted."""


class WeightsWarning(UserWarning):
    """Kept draws are weighted, and their weights were not asked for."""


def _listed(names: Union[str, Iterable[str]]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _open(source: Union[PathLike, Document]) -> int:
    failure = Failure()
    if isinstance(source, Document):
        handle = _from_text(source.text.encode(), failure)
    else:
        handle = _from_file(text(source, "an experiment that is not a dict"), failure)
    if not handle:
        raise failure.error()
    return int(handle)


def _set_options(job: Job, seed: Any, **options: Any) -> None:
    if seed is not None:
        _set_seed(job.handle, read_seed(seed))
    for name, (setter, least, bits) in _WHOLE_OPTIONS.items():
        if options[name] is not None:
            setter(job.handle, whole(options[name], name, least, bits))
    for name, setter in _TEXT_OPTIONS.items():
        if options[name] is not None:
            setter(job.handle, text(options[name], name))


def _set_constant(job: Job, name: str, value: ArrayLike) -> None:
    label = text(name, "a constant's name")
    array = np.asarray(real_array(value, f"the constant {name}"), np.float64, order="C")
    if array.ndim > 2:
        raise Error(f"the constant {name} has {array.ndim} axes; make it a vector or a matrix")
    if array.ndim == 0:
        _set_number(job.handle, label, float(array))
    else:
        setter = _set_vector if array.ndim == 1 else _set_matrix
        setter(job.handle, label, array.ctypes.data, *array.shape)


def _locate(error: Error, source: Union[PathLike, Document], has_functions: bool) -> Error:
    message = error.message.removeprefix("on the command line: ")
    if has_functions and "a single number" in message:
        message += "; a function gives one number, unless it is a variate.Function with a shape"
    if isinstance(source, Document):
        return source.locate(Error(message, error.line or 0))
    where = os.fsdecode(source) if error.line else None
    return Error(message, error.line or 0, error.column or 0, where)


def _doubt(result: Result) -> str:
    doubts = [f"{e.name}: {e.reason}" for e in result.estimates.values() if e.reason]
    if result.details.get("capped"):
        doubts.append("the run met its cap on samples or seconds before its goal")
    doubts = doubts or result.warnings or ["print it to see why"]
    point = "".join(f"at {name} = {value}, " for name, value in result.settings.items())
    return f"{point}{doubts[0]}" + (f" (and {len(doubts) - 1} more)" if doubts[1:] else "")


def _warn(results: list[Result], kept: list[str]) -> None:
    doubtful = [result for result in results if not result.reliable]
    if doubtful:
        share = f" at {len(doubtful)} of {len(results)} points" if results[1:] else ""
        message = f"the result is not reliable{share}: {_doubt(doubtful[0])}"
        warnings.warn(message, UnreliableWarning, stacklevel=3)
    if kept and results[0].weighted and "log_weight" not in kept:
        message = (
            "the kept draws are weighted, so a plain mean or histogram of them is wrong; "
            'use result.weights, and add "log_weight" to keep'
        )
        warnings.warn(message, WeightsWarning, stacklevel=3)


def run(
    experiment: Union[PathLike, Mapping[str, Any]],
    *,
    seed: Union[int, np.random.Generator, None] = None,
    samples: Optional[float] = None,
    threads: Optional[int] = None,
    engine: Optional[str] = None,
    settings: Union[str, Iterable[str]] = (),
    constants: Optional[Mapping[str, ArrayLike]] = None,
    functions: Optional[Mapping[str, Union[Function, Callable[..., Any]]]] = None,
    keep: Union[str, Iterable[str]] = (),
    output: Optional[PathLike] = None,
    report: Optional[PathLike] = None,
    table: Optional[PathLike] = None,
    checkpoint: Optional[PathLike] = None,
    progress: Optional[Callable[[Progress], object]] = None,
) -> Any:
    """Runs an experiment: a file, or a dict with the same keys.

    Returns a Result or, if the experiment has a sweep, a list of them.

    `constants` are numbers, vectors and matrices that add to the experiment's or replace them.
    `functions` are for formulas to call: each takes arrays with a row for each draw, and returns
    one. `keep` names the variables whose draws the result holds. `settings` are changes such as
    "method=sobol". `progress` is called up to ten times a second. The rest are the options of
    `variate run`.
    """
    if progress is not None and not callable(progress):
        raise Error(f"progress must be a function such as print, not {progress!r}")
    source = Document(experiment) if isinstance(experiment, Mapping) else experiment
    job = Job(_open(source), progress)
    _set_options(job, seed=seed, samples=samples, threads=threads, engine=engine,
                 output=output, report=report, table=table, checkpoint=checkpoint)  # fmt: skip
    for setting in _listed(settings):
        _set(job.handle, text(setting, "a setting"))
    kept = _listed(keep)
    for name in kept:
        _keep(job.handle, text(name, "a name to keep"))
    own = source.constants if isinstance(source, Document) else {}
    for name, value in {**own, **dict(constants if constants is not None else {})}.items():
        _set_constant(job, name, value)
    for name, given in (functions or {}).items():
        callback = Callback(name, given)
        call = job.callbacks.add(callback.serve)
        _set_function(job.handle, callback.declaration(text(name, "a function's name"), call))

    outcome = job.run()
    if isinstance(outcome, Error):
        raise _locate(outcome, source, bool(functions))
    found = outcome.convert()
    _warn(found if isinstance(found, Sweep) else [found], kept)
    return found
