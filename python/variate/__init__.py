"""Monte Carlo sampling: laws on NumPy arrays, and whole experiments."""

from ._functions import Function
from ._job import Progress
from ._laws import Law, law
from ._library import Error, __version__
from ._results import Estimate, Result, Sweep, Way
from ._runs import UnreliableWarning, WeightsWarning, run

__all__ = [
    "Error", "Estimate", "Function", "Law", "Progress", "Result", "Sweep", "UnreliableWarning",
    "Way", "WeightsWarning", "__version__", "law", "run",
]
