"""Laws on NumPy arrays."""

import math
import os
from collections.abc import Iterable
from typing import Any, Callable, Optional, Union

import numpy as np
from numpy.typing import ArrayLike

from ._densities import Density
from ._library import Error, PathLike
from ._names import Call, LawText, laid_out
from ._samplers import Sampler, Shape
from ._values import Array, doubles, read_seed, whole

_DENSITY, _LOG_DENSITY, _CDF, _SURVIVAL, _INVERSE_CDF = range(5)
_OPTIONS = ("size", "seed", "stream", "engine")


def _read_size(size: Any) -> Optional[Shape]:
    if size is None:
        return None
    lengths = size if isinstance(size, (tuple, list)) else (size,)
    return tuple(whole(length, "size", 0, 53) for length in lengths)


class Law:
    """A probability law, from `variate.law`. Threads may share it.

    Each method takes the law's free `names` as keywords, and broadcasts their arrays as NumPy does.
    """

    def __init__(self, source: Union[LawText, Density]) -> None:
        self._source = source
        self.names: tuple[str, ...] = tuple(source.ranks) if isinstance(source, LawText) else ()
        self._fixed: Optional[Sampler] = None if self.names else source.fixed_sampler()
        self._for_numbers: Optional[Sampler] = None

    def __repr__(self) -> str:
        return f"variate.law({self._source})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Law, (self._source,)

    def sample(self, size: Union[int, tuple[int, ...], None] = None, *,
               seed: Union[int, np.random.Generator, None] = None, stream: int = 0,
               engine: Optional[str] = None, **values: ArrayLike) -> Any:
        """An array of draws, of integers if the law is discrete; a vector's axis comes last.

        With no `size` there is one draw for each value of the names. With no `seed`, each call
        gives new draws. Calls with one seed are independent only if their `stream` differs.
        """
        batch = (size,) if type(size) is int and size >= 0 else _read_size(size)
        key = None if seed is None else read_seed(seed)
        number = stream and whole(stream, "stream", 0, 63)
        if self._fixed and not values:
            draws = self._fixed.draw(batch or (), (), engine, key, number)
            return draws if draws.ndim else draws.item()

        numbers = batch is None and self._as_numbers(values)
        if numbers and self._for_numbers:
            return self._for_numbers.draw_one(numbers, engine, key, number)
        call = self._bind(values)
        if numbers and len(call.parameters) == len(numbers) and not call.sampler.shape:
            self._for_numbers = call.sampler
            return call.sampler.draw_one(numbers, engine, key, number)
        needed = call.batch("size", batch or ())
        if batch is not None and needed != batch:
            raise Error(f"size is {batch}, but the names' arrays make {needed} draws")
        draws = call.sampler.draw(needed, call.arguments(needed), engine, key, number)
        return draws if draws.ndim else draws.item()

    def density(self, x: ArrayLike, /, **values: ArrayLike) -> Any:
        """The density at x, or the mass if the law is discrete."""
        return self._evaluate(_DENSITY, doubles(x, "x"), values)

    def log_density(self, x: ArrayLike, /, **values: ArrayLike) -> Any:
        """Its logarithm, which is right where the density itself underflows."""
        return self._evaluate(_LOG_DENSITY, doubles(x, "x"), values)

    def cdf(self, x: ArrayLike, /, **values: ArrayLike) -> Any:
        """P(X <= x)."""
        return self._evaluate(_CDF, doubles(x, "x"), values)

    def survival(self, x: ArrayLike, /, **values: ArrayLike) -> Any:
        """P(X > x), which keeps its digits where the CDF rounds to 1."""
        return self._evaluate(_SURVIVAL, doubles(x, "x"), values)

    def inverse_cdf(self, p: ArrayLike, /, **values: ArrayLike) -> Any:
        """The quantile: the least x at which the CDF reaches p."""
        return self._evaluate(_INVERSE_CDF, doubles(p, "p"), values)

    def _as_numbers(self, values: dict[str, ArrayLike]) -> list[Any]:
        """The names' values if each is a plain number, as in a loop that needs no arrays."""
        numbers: list[Any] = [values.get(name) for name in self.names]
        for number in numbers:
            if not (isinstance(number, float) or type(number) is int and abs(number) <= 2**53):
                return []
        return numbers if len(numbers) == len(values) else []

    def _bind(self, values: dict[str, ArrayLike]) -> Call:
        if self._fixed and not values:
            return Call(self._fixed, [])
        if not isinstance(self._source, LawText):
            raise Error(f"a density has no free names, but was given {', '.join(values)}")
        return self._source.bind(values)

    def _evaluate(self, function: int, at: Array, values: dict[str, ArrayLike]) -> Any:
        call = self._bind(values)
        sampler = call.sampler
        point = at.shape[max(at.ndim - len(sampler.shape), 0) :]
        if point != sampler.shape and (sampler.joint or math.prod(point) != 1):
            raise Error(f"a point of this law has the shape {sampler.shape}, not {point}")
        batch = call.batch("the point", at.shape[: at.ndim - len(point)])
        results = sampler.evaluate(function, batch, call.arguments(batch),
                                   laid_out(at, batch + sampler.shape))
        return results if results.ndim else results.item()


def law(text: Optional[str] = None, /, *, plugins: Union[PathLike, Iterable[PathLike]] = (),
        log_density: Optional[Callable[[Array], ArrayLike]] = None,
        density: Optional[Callable[[Array], ArrayLike]] = None, **keywords: Any) -> Law:
    """A law, from its text or from a function.

    `law("gamma(a, scale=3)")` takes any law that an experiment may have. Its free names get their
    values in each call, or here as constants: `law("categorical(w)", w=weights)`.

    `law(log_density=f, lower=0)` samples a density that need not be normalised. f maps an array to
    an array. The other keywords are `upper`, `points` where narrow peaks lie, and `discrete`.
    """
    if sum(given is not None for given in (text, log_density, density)) != 1:
        raise Error("a law needs one of these: its text, log_density= or density=")
    if callable(text):
        raise Error("pass a function as density= or as log_density=")
    if text is None:
        call = log_density if density is None else density
        if not callable(call):
            raise Error(f"a density must be a function of an array, not {call!r:.80}")
        if keywords.get("discrete"):
            keywords.setdefault("lower", 0)
        return Law(Density(call, density is None, **keywords))
    paths = [plugins] if isinstance(plugins, (str, os.PathLike)) else plugins
    source = LawText(text, keywords, paths)
    for name in _OPTIONS:
        if name in source.ranks:
            raise Error(f"{name} is an option of sample(); give that parameter another name")
    return Law(source)
