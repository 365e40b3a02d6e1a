"""Monte Carlo sampling: laws on NumPy arrays, and whole experiments."""

from ._functions import Function
from ._job import Progress
from ._library import Error, __version__
from ._results import Estimate, Result, Sweep, Way
from ._runs import UnreliableWarning, WeightsWarning, run

__all__ = ["Error", "__version__"]
__all__ += ["Estimate", "Function", "Progress", "Result", "Sweep", "Way", "run"]
__all__ += ["UnreliableWarning", "WeightsWarning"]
