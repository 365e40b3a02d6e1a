"""Runs a variate_job so that no exception is lost, and Ctrl-C is answered.

Python raises a signal's exception in the main thread, and only while that runs Python's code. So a
job with no functions runs on another thread while the caller waits. One with functions runs on the
caller's thread, where Ctrl-C can break into them, and calls back after each chunk of draws.
"""

import ctypes
import threading
import time
import weakref
from typing import Callable, NamedTuple, Optional, Union

import numpy as np

from ._callbacks import Callbacks
from ._library import Error, Failure, function
from ._results import Results

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_TO_STOP = 0.5

_handle = ctypes.c_void_p
_free = function("job_free", None, _handle)
_interrupt = function("job_interrupt", None, _handle)
_abandon = function("job_abandon", None, _handle)
_set_progress = function("job_set_progress", None, _handle, _handle, _handle)
_run = function("job_run", _handle, _handle, ctypes.POINTER(Failure))


class Progress(NamedTuple):
    """How far a run has come. The last three are of this point of the sweep."""

    point: int
    points: int
    draws: int
    fraction: float
    seconds: float


class _Progress(ctypes.Structure):
    _fields_ = [
        ("point", ctypes.c_size_t),
        ("points", ctypes.c_size_t),
        ("draws", ctypes.c_uint64),
        ("fraction", ctypes.c_double),
        ("seconds", ctypes.c_double),
    ]


class Job:
    """Owns a variate_job, for one run."""

    def __init__(self, handle: int, on_progress: Optional[Callable[[Progress], object]]) -> None:
        self.handle = handle
        weakref.finalize(self, _free, handle).atexit = False
        self._on_progress = on_progress
        self._progress: Optional[Progress] = None
        self._next_report = 0.0
        self.callbacks = Callbacks(lambda: _interrupt(handle))
        self._results: Optional[Results] = None
        self._failure = Failure()

    def run(self) -> Union[Results, Error]:
        """Returns the library's error, and raises a callback's."""
        if self.callbacks or threading.current_thread() is not threading.main_thread():
            self._run_here()
        else:
            self._run_aside()
        self.callbacks.clear()  # they refer to this job, and so would delay freeing its data
        self.callbacks.raise_exception()
        if self._results is None:
            return self._failure.error()
        self._report()
        return self._results

    def _call(self) -> None:
        handle = _run(self.handle, self._failure)
        self._results = Results(handle) if handle else None

    def _run_here(self) -> None:
        if self.callbacks or self._on_progress:
            _set_progress(self.handle, self.callbacks.add(self._note_and_report), None)
        # A search tries a density far out, where to overflow is right. Formulas do it quietly too.
        with np.errstate(over="ignore" if np.geterr()["over"] == "warn" else None):
            self._call()

    def _run_aside(self) -> None:
        if self._on_progress:
            _set_progress(self.handle, self.callbacks.add(self._note), None)
        running = threading.Lock()  # unlike a join, a wait for it is sound after Ctrl-C
        running.acquire()
        thread = threading.Thread(target=self._call_and_release, args=[running], daemon=True)
        try:
            thread.start()
            while not running.acquire(timeout=_SECONDS_BETWEEN_REPORTS):
                self._report()
        except BaseException:
            _interrupt(self.handle)
            try:
                running.acquire(timeout=_SECONDS_TO_STOP)
            finally:
                _abandon(self.handle)
            raise
        thread.join()

    def _call_and_release(self, running: threading.Lock) -> None:
        try:
            self._call()
        finally:
            running.release()

    def _note(self, address: int) -> None:
        now = _Progress.from_address(address)
        self._progress = Progress(now.point, now.points, now.draws, now.fraction, now.seconds)

    def _note_and_report(self, address: int) -> None:
        if self._on_progress:
            self._note(address)
            if time.monotonic() >= self._next_report:
                self._report()

    def _report(self) -> None:
        progress, self._progress = self._progress, None
        if self._on_progress and progress:
            self._on_progress(progress)
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
