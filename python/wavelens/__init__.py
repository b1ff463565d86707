"""AMD GPU thread traces and rocprof tables, as columns for NumPy, pandas and Polars.

>>> run = wavelens.open("att_output")
>>> pandas.DataFrame(run.stats()).nlargest(5, "latency")
"""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._native import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

    _Columns = dict[str, NDArray[Any]]

__all__ = ["DataWarning", "Error", "Run", "__version__", "library_path", "open"]
__version__: str = _native.VERSION


class DataWarning(UserWarning):
    """The numbers fall short of what the GPU ran, or rows of a table were left out or repaired."""


class Run:
    """What a profiler wrote. Each method reads the files again, and gives a dict of NumPy arrays of one length.

    `dispatch` is a number, or a name from `dispatches`. Without it a table has the rows of all dispatches.
    """

    def __init__(self, *paths: str | os.PathLike[str], rules: str | None = None) -> None:
        if not paths:
            raise TypeError("a run needs at least one path")
        self._paths = [os.path.expanduser(path) for path in paths]
        for path in self._paths:
            os.stat(path)
        self._run = _native.Run(self._paths, rules)

    def __repr__(self) -> str:
        return f"<wavelens.Run {', '.join(self._paths)}: {len(self.dispatches)} traced dispatches>"

    @property
    def dispatches(self) -> list[str]:
        """The names of the dispatches that have thread traces or their counts."""
        return [name for name, _ in self._run.dispatches()]

    def stats(self, dispatch: int | str | None = None) -> _Columns:
        """A row for each instruction of the code that ran, with its hits, latency, stall and idle cycles."""
        return _warned(*self._run.stats(self._position(dispatch)))

    def waves(self, dispatch: int | str | None = None) -> _Columns:
        """A row for each traced wave."""
        return _warned(*self._run.waves(self._position(dispatch)))

    def instructions(self, dispatch: int | str | None = None) -> _Columns:
        """A row for each instruction that a traced wave executed."""
        return _warned(*self._run.instructions(self._position(dispatch)))

    def kernels(self) -> _Columns:
        """A row for each kernel of each process in the tables, with its calls and time."""
        return _warned(*self._run.kernels())

    def counters(self) -> _Columns:
        """A row for each counter of each dispatch in the tables."""
        return _warned(*self._run.counters())

    def _position(self, dispatch: int | str | None) -> int | None:
        if dispatch is None:
            return None
        found = [position for position, labels in enumerate(self._run.dispatches()) if dispatch in labels]
        if len(found) != 1:
            problem = "several dispatches are" if found else "no dispatch is"
            raise Error(f"{problem} called {dispatch!r}; choose from {self.dispatches}")
        return found[0]


def open(*paths: str | os.PathLike[str], rules: str | None = None) -> Run:
    """Finds the run in some files or folders. `rules` is "0.1" or "0.2"; by default, `WAVELENS_RULES` or "0.2"."""
    return Run(*paths, rules=rules)


def library_path() -> Path:
    """The C library in this package, which stands in for AMD's librocprof-trace-decoder.so."""
    return Path(__file__).with_name("librocprof-trace-decoder.so")


def _warned(columns: _Columns, messages: list[str]) -> _Columns:
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)
    return columns
