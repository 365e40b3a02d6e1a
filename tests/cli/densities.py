"""Evaluates the formulas in a file like docs/generate/densities.ini with NumPy, and compares them
with density(law, x). It tries every way to write each law, inside and outside its support."""
import ast
import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from configparser import ConfigParser, SectionProxy
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

Names = dict[str, Any]


def variate(*arguments: str) -> str:
    return subprocess.check_output([os.environ["VARIATE"], *arguments], text=True)


def values_of(formulas: list[str]) -> list[float]:
    estimates = {f"e{i}": formula for i, formula in enumerate(formulas)}
    experiment = {"variables": {"u": "uniform()"}, "samples": 2, "estimates": estimates}
    Path("values.yaml").write_text(json.dumps(experiment))
    result = json.loads(variate("run", "values.yaml", "--json"))
    return [result["estimates"][name]["value"] for name in estimates]


@cache
def inverse_cdf(law: str, p: float) -> float:
    return values_of([f"inverse_cdf({law}, {p})"])[0] if 0 < p < 1 else math.nan


def integral(f: Callable[[Any], Any], low: float, high: float) -> Any:
    """The midpoint rule in u, for t = u^3. Every integrand has vanished by t = 125."""
    step = 0.002
    u = np.arange(max(np.cbrt(low), -5) + step / 2, min(np.cbrt(high), 5), step)
    return np.sum(f(u**3) * 3 * u**2) * step


def series(f: Callable[[int], Any], low: int, high: float) -> Any:
    return sum(f(j) for j in range(low, int(min(high, 60)) + 1))


def zeta(s: float) -> Any:
    return np.sum(np.arange(1.0, 1001)**-s) + 1000.5**(1 - s) / (s - 1)


NOTATION: Names = {
    **{name: getattr(np, name) for name in "pi inf sqrt exp log cos tan sum prod dot".split()},
    "interp": np.interp, "length": len, "integral": integral, "series": series, "zeta": zeta,
    "Gamma": np.vectorize(math.gamma), "I0": np.i0, "det": np.linalg.det, "inverse": np.linalg.inv,
    "B": lambda a, b: math.gamma(a) * math.gamma(b) / math.gamma(a + b),
    "choose": lambda n, k: math.comb(int(n), int(k)),
    "phi": lambda z: np.exp(-z**2 / 2) / np.sqrt(2 * np.pi),
    "Phi": lambda z: math.erfc(-z / math.sqrt(2)) / 2,
    "element": lambda vector, i: vector[int(i) - 1],
    "inverse_cdf": np.vectorize(inverse_cdf, otypes=[float]),
    "normal": lambda: "normal()", "student_t": lambda df: f"student_t({df})",
}


class Branches(ast.NodeTransformer):
    """Makes if_(c, a, b) evaluate only the branch that it takes."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        return ast.IfExp(*node.args) if ast.unparse(node.func) == "if_" else node


@cache
def compiled(formula: str) -> Any:
    text = formula.replace("^", "**").replace("if(", "if_(")
    text = re.sub(r"(\w+)\[(.*?)\]", r"element(\1, \2)", text)
    text = re.sub(r"(sum|integral)\((.*) for (\w) from (\S+) to ", r"\1(lambda \3: \2, \4, ", text)
    tree = ast.parse(text.replace("sum(lambda", "series(lambda"), mode="eval")
    return compile(ast.fix_missing_locations(Branches().visit(tree)), formula, "eval")


def with_definitions(names: Names, definitions: str) -> Names:
    names = NOTATION | names
    for line in definitions.splitlines():
        left, formula = line.split(" = ")
        name, _, arguments = left.rstrip(")").partition("(")
        names[name] = eval(compiled(f"lambda {arguments}: {formula}" if arguments else formula),
                           names)
    return names


def evaluate(entry: SectionProxy, formula: str, parameters: Names, x: Any) -> Any:
    names = with_definitions(parameters | {entry.get("variable", "x"): x}, entry.get("where", ""))
    return eval(compiled(formula), names) if eval(compiled(entry.get("support", "1")), names) else 0


def density_from_cdf(entry: SectionProxy, parameters: Names, x: Any) -> Any:
    step = 1e-5
    corners = (np.array(signs) for signs in product((-1, 1), repeat=2))
    return sum(np.prod(signs) * evaluate(entry, entry["cdf"], parameters, x + step * signs)
               for signs in corners) / (2 * step)**2


def calls(entry: SectionProxy, parameters: Names, listing: str) -> Iterator[str]:
    """The law with these parameters, in each of the forms that `variate list` gives."""
    names = with_definitions(parameters, entry.get("other", ""))
    for form in listing.splitlines()[0].split(" or "):
        name, *arguments = re.findall(r"[a-z]\w*", form)
        yield f"{name}({', '.join(f'{a}={np.array(names[a]).tolist()}' for a in arguments)})"


def points(entry: SectionProxy, parameters: Names, listing: str) -> Any:
    discrete = "mass" in entry
    if "a map from uniforms" not in listing:
        return np.arange(-12.0, 13) if discrete else np.arange(-12.03, 12, 0.2)
    size = max([2, *(len(value) for value in parameters.values() if value.ndim > 0)])
    axis = [-1.0, 0, 2, 5] if discrete else [-0.25, 0.015625, 0.25, 0.5, 1.5]
    return np.array(list(product(axis, repeat=size)))


def faults(entry: SectionProxy, test: str) -> Iterator[str]:
    parameters = {name: np.array(value, float) for name, value in eval(f"dict({test})").items()}
    listing = variate("list", entry.name)
    xs = points(entry, parameters, listing)
    formula = entry.get("density") or entry["mass"]
    # Each is a list of printed values, and their tolerance.
    printed = [([evaluate(entry, formula, parameters, x) for x in xs], 1e-9)]
    if "cdf" in entry:
        printed.append(([density_from_cdf(entry, parameters, x) for x in xs], 1e-5))
    for call in calls(entry, parameters, listing):
        computed = values_of([f"density({call}, {x.tolist()})" for x in xs])
        assert max(computed) > 0, f"no point lies in the support of {call}"
        for values, tolerance in printed:
            for x, value, truth in zip(xs, values, computed):
                if not math.isclose(value, truth, rel_tol=tolerance, abs_tol=tolerance):
                    yield f"{call} at {x}: the manual gives {value}, and the law {truth}"


def main() -> None:
    np.seterr(all="ignore")  # definitions are evaluated outside the support too
    entries = ConfigParser(interpolation=None)
    entries.read(sys.argv[1])
    laws = [entries[name] for name in entries.sections()]
    found = [
        fault
        for entry in laws if "density" in entry or "mass" in entry
        for test in entry["tests"].splitlines()
        for fault in faults(entry, test)
    ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
