"""Writes layers.c and sobol_numbers.c beside this file. Needs mpmath and SciPy.

The build never runs this: the tables are kept in the repository.
"""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

mp = import_module("mpmath")
numpy = import_module("numpy")
scipy = import_module("scipy")

Function = Callable[[Any], Any]

LAYERS = 1024
DIMENSIONS = 4096

SOBOL_HEAD = """\
/* Made by make_tables.py from the set new-joe-kuo-6.21201 of S. Joe and F. Y. Kuo, "Constructing
 * Sobol sequences with better two-dimensional projections", SIAM J. Sci. Comput. 30 (2008), as
 * SciPy ships it. Their licence is in sobol_numbers.LICENSE. */
#include "rng/sobol_numbers.h"

"""


def rows(items: list[str], width: int) -> str:
    """Lay the items out as the body of a C initialiser."""
    lines = (", ".join(items[i : i + width]) for i in range(0, len(items), width))
    return "".join(f"    {line},\n" for line in lines)


def ziggurat(name: str, density: Function, inverse: Function, tail: Function) -> str:
    """Find by bisection the base at which the layers just reach the density's peak."""
    low, high = mp.mpf(3), mp.mpf(12)
    edges = [low]
    for _ in range(110):
        base = (low + high) / 2
        area = base * density(base) + tail(base)
        edges = [area / density(base), base]
        while len(edges) <= LAYERS and (top := density(edges[-1]) + area / edges[-1]) < 1:
            edges.append(inverse(top))
        low, high = (low, base) if len(edges) > LAYERS else (base, high)
    body = rows([float(x).hex() for x in edges[:LAYERS]] + ["0"], 4)
    return f"const double {name}[LAYERS + 1] = {{\n{body}}};\n"


def layers_source() -> str:
    """The normal and the exponential ziggurat."""
    mp.mp.dps = 40
    normal = ziggurat(
        "normal_edges",
        lambda x: mp.exp(-x * x / 2),
        lambda y: mp.sqrt(-2 * mp.log(y)),
        lambda x: mp.sqrt(mp.pi / 2) * mp.erfc(x / mp.sqrt(2)),
    )
    exponential = ziggurat(
        "exponential_edges", lambda x: mp.exp(-x), lambda y: -mp.log(y), lambda x: mp.exp(-x)
    )
    head = '/* Made by make_tables.py. */\n#include "rng/layers.h"\n\n'
    return f"{head}/* clang-format off */\n{normal}\n{exponential}"


def sobol_row(polynomial: int, initial: list[int]) -> str:
    """Pack one dimension as sobol_numbers.h describes."""
    degree = polynomial.bit_length() - 1
    packed = sum(m >> 1 << (k * (k - 1) // 2) for k, m in enumerate(initial[:degree]))
    assert packed < 1 << 128
    parts = [packed >> shift & 0xFFFFFFFF for shift in range(0, packed.bit_length(), 32)]
    return "{" + ",".join(hex(part) for part in [polynomial, *parts]) + "}"


def sobol_source() -> str:
    """The first dimensions of SciPy's table."""
    table = numpy.load(Path(scipy.__path__[0]) / "stats" / "_sobol_direction_numbers.npz")
    polynomials, initial = (table[key][:DIMENSIONS].tolist() for key in ("poly", "vinit"))
    body = rows(list(map(sobol_row, polynomials, initial)), 2)
    array = f"const uint32_t sobol_numbers[SOBOL_DIMENSIONS][5] = {{\n{body}}};\n"
    return f"{SOBOL_HEAD}/* clang-format off */\n{array}"


if __name__ == "__main__":
    Path(__file__).with_name("layers.c").write_text(layers_source())
    Path(__file__).with_name("sobol_numbers.c").write_text(sobol_source())
