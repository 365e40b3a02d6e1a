"""Monte Carlo sampling: laws on NumPy arrays, and whole experiments."""

from ._library import Error, __version__

__all__ = ["Error", "__version__"]
