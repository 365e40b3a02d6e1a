"""Python functions for the library to call, whose exceptions are not lost on the way back."""

import ctypes
from collections.abc import Generator
from typing import Any, Callable, Optional

# Each kind of callback needs only its first argument, and C lets the others go unread.
_Callback = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)


class Callbacks:
    """For one thread at a time. After an exception, each returns false until it has been raised."""

    def __init__(self, on_exception: Callable[[], object] = lambda: None) -> None:
        self._on_exception = on_exception
        self._functions: list[Any] = []
        self._exception: Optional[BaseException] = None

    def __len__(self) -> int:
        return len(self._functions)

    def add(self, serve: Callable[[int], None]) -> Optional[int]:
        """The address of a C function that calls `serve`."""
        server = self._serve(serve)
        next(server)
        self._functions.append(_Callback(server.send))
        return ctypes.cast(self._functions[-1], ctypes.c_void_p).value

    def clear(self) -> None:
        self._functions.clear()

    def raise_exception(self) -> None:
        exception, self._exception = self._exception, None
        if exception is not None:
            # Whoever cleared the frames of a traceback that had the generator's would close it.
            own = exception.__traceback__
            raise exception.with_traceback(own and own.tb_next)

    def _serve(self, serve: Callable[[int], None]) -> Generator[bool, int, None]:
        # A signal that came during C raises its exception at Python's first instruction. In a
        # function that is before any `try`, and ctypes would drop it. A generator wakes inside one.
        served = False
        while True:
            try:
                while True:
                    address = yield served
                    served = self._exception is None
                    if served:
                        serve(address)
            except GeneratorExit:
                return
            except BaseException as exception:
                served = False
                if self._exception is None:
                    self._exception = exception
                self._on_exception()
