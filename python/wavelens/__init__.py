"""AMD GPU thread traces and rocprof tables: every analysis as plain data, and columns for NumPy, pandas and Polars.

>>> run = wavelens.open("att_output")
>>> run.explain(kernel="gemm")["bottlenecks"][0]["message"]
>>> pandas.DataFrame(run.stats()).nlargest(5, "latency")
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from . import _native
from ._native import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

    _Columns = dict[str, NDArray[Any]]
    _Path = Union[str, os.PathLike[str]]
    _Dispatch = Union[int, str, Iterable[int], None]

__all__ = ["DataWarning", "Error", "Run", "__version__", "diff", "library_path", "open", "rank"]
__version__: str = _native.VERSION
atexit.register(_native.remove_unpacked)


class DataWarning(UserWarning):
    """The numbers fall short of what the GPU ran, or rows of a table were left out or repaired."""


class Run:
    """What a profiler wrote. Each method reads the files again, lets other threads run, and stops at Ctrl-C.

    `dispatch` is a number, several numbers, or a name from `dispatches`. `kernel` is a part of a kernel's name.
    `range` names a ROCTx range or PyTorch annotation, and `from_` and `to` are times such as "1.5s" or "200us".
    """

    def __init__(self, *paths: _Path, rules: str | None = None, load_address: str | Iterable[str] = ()) -> None:
        if not paths:
            raise TypeError("a run needs at least one path")
        self._paths = [os.path.expanduser(path) for path in paths]
        for path in self._paths:
            # A path may lead into an archive.
            with contextlib.suppress(NotADirectoryError):
                os.stat(path)
        load_addresses = [load_address] if isinstance(load_address, str) else list(load_address)
        self._run = _native.Run(self._paths, rules, load_addresses)

    def __repr__(self) -> str:
        return f"<wavelens.Run {', '.join(self._paths)}: {len(self.dispatches)} traced dispatches>"

    @property
    def dispatches(self) -> list[str]:
        """The names of the dispatches that have thread traces or their counts."""
        return [name for name, _ in self._run.dispatches()]

    def summary(
        self,
        dispatch: _Dispatch = None,
        kernel: str | None = None,
        top: int | None = None,
        *,
        range: str | None = None,
        from_: str | None = None,
        to: str | None = None,
    ) -> dict[str, Any]:
        """What `wavelens summary --json` prints: what is here, how far to trust it, and where the time goes."""
        return _loaded(*self._run.summary(_query(dispatch, kernel).within(range, from_, to), top))

    def timeline(
        self,
        *,
        kernel: str | None = None,
        collective: str | Iterable[str] = (),
        top: int | None = None,
        range: str | None = None,
        from_: str | None = None,
        to: str | None = None,
    ) -> dict[str, Any]:
        """What `wavelens timeline --json` prints: where the application's time goes, and what limits it.

        `collective` is a part of a kernel's name, or several, that marks more collectives.
        """
        collectives = [collective] if isinstance(collective, str) else list(collective)
        return _loaded(*self._run.timeline(_query(None, kernel).within(range, from_, to), collectives, top))

    def explain(
        self,
        dispatch: _Dispatch = None,
        kernel: str | None = None,
        around: int | str | None = None,
        what_if: str | Iterable[str] = (),
    ) -> dict[str, Any]:
        """What `wavelens explain --json` prints: what limits the costliest of the selected dispatches.

        `what_if` is one scenario or several, each written as for `--what-if`.
        """
        place = None if around is None else str(around)
        scenarios = [what_if] if isinstance(what_if, str) else list(what_if)
        return _loaded(*self._run.explain(_query(dispatch, kernel), place, scenarios))

    def metrics(
        self,
        dispatch: _Dispatch = None,
        kernel: str | None = None,
        top: int | None = None,
        *,
        per_dispatch: bool = False,
        join: bool = False,
        gpu: str | None = None,
        define: Mapping[str, str] | None = None,
        describe: str | None = None,
        plot: _Path | None = None,
        force: bool = False,
        range: str | None = None,
        from_: str | None = None,
        to: str | None = None,
    ) -> dict[str, Any]:
        """What `wavelens metrics --json` prints: each kernel's limit, and its rates against their peaks.

        `define` maps the name of a metric of your own to its expression. `plot` is where to write the roofline as SVG.
        """
        options = {
            "per_dispatch": per_dispatch,
            "join": join,
            "top": top,
            "gpu": gpu,
            "define": list((define or {}).items()),
            "describe": describe,
            "plot": None if plot is None else os.path.expanduser(plot),
            "force": force,
        }
        return _loaded(*self._run.metrics(_query(dispatch, kernel).within(range, from_, to), options))

    def verify(self, dispatch: _Dispatch = None, kernel: str | None = None) -> dict[str, Any]:
        """What `wavelens verify --json` prints: whether the traces give the counts that lie beside them."""
        return _loaded(*self._run.verify(_query(dispatch, kernel)))

    def check(self, agent_index: str | None = None, json_input: _Path | None = None) -> dict[str, Any]:
        """What `wavelens check --json` prints: whether the tables are consistent. Its findings raise no warning."""
        text, _ = self._run.check(agent_index, json_input)
        return _loaded(text, [])

    def stats(self, dispatch: _Dispatch = None, kernel: str | None = None) -> _Columns:
        """A row for each instruction of the code that ran, with its hits, latency, stall and idle cycles."""
        return _warned(*self._run.columns("stats", self._unambiguous(dispatch, kernel)))

    def waves(self, dispatch: _Dispatch = None, kernel: str | None = None) -> _Columns:
        """A row for each traced wave."""
        return _warned(*self._run.columns("waves", self._unambiguous(dispatch, kernel)))

    def instructions(self, dispatch: _Dispatch = None, kernel: str | None = None) -> _Columns:
        """A row for each instruction that a traced wave executed."""
        return _warned(*self._run.columns("instructions", self._unambiguous(dispatch, kernel)))

    def kernels(
        self,
        dispatch: _Dispatch = None,
        kernel: str | None = None,
        *,
        by: str | None = None,
        range: str | None = None,
        from_: str | None = None,
        to: str | None = None,
    ) -> _Columns:
        """A row for each kernel of each process in the tables, with its calls and time.

        With `by`, which is "operator" or "range", there is a row for each of those that launched it.
        """
        if by not in (None, "operator", "range"):
            raise ValueError('by must be "operator" or "range"')
        table = "kernels" if by is None else f"kernels by {by}"
        return _warned(*self._run.columns(table, _query(dispatch, kernel).within(range, from_, to)))

    def counters(
        self,
        dispatch: _Dispatch = None,
        kernel: str | None = None,
        *,
        range: str | None = None,
        from_: str | None = None,
        to: str | None = None,
    ) -> _Columns:
        """A row for each counter of each dispatch in the tables."""
        return _warned(*self._run.columns("counters", _query(dispatch, kernel).within(range, from_, to)))

    def _unambiguous(self, dispatch: _Dispatch, kernel: str | None) -> _native.Query:
        """One number or name must mean one dispatch, since its rows are asked for as those of one."""
        if isinstance(dispatch, str) or not (dispatch is None or isinstance(dispatch, Iterable)):
            found = [labels for labels in self._run.dispatches() if dispatch in labels]
            if len(found) != 1:
                problem = "several dispatches are" if found else "no dispatch is"
                raise Error(f"{problem} called {dispatch!r}; choose from {self.dispatches}")
        return _query(dispatch, kernel)


def open(*paths: _Path, rules: str | None = None, load_address: str | Iterable[str] = ()) -> Run:
    """Finds the run in some files, folders or archives.

    `rules` is "0.1" or "0.2"; by default, `WAVELENS_RULES` or "0.2". `load_address` is "ADDRESS" or "ID=ADDRESS", or
    several of those, for traces without code object markers.
    """
    return Run(*paths, rules=rules, load_address=load_address)


def diff(
    before: Run | _Path,
    after: Run | _Path,
    *,
    dispatch: _Dispatch = None,
    kernel: str | None = None,
    pair: Mapping[str, str] | None = None,
    tables: bool = False,
    exact: bool = False,
    fail_above: float | None = None,
    range: str | None = None,
    from_: str | None = None,
    to: str | None = None,
) -> dict[str, Any]:
    """What `wavelens diff --json` prints: what changed between two runs, each given as a run or a path.

    `pair` maps a part of a kernel's name before to a part of its name after, and only those are compared.
    With `fail_above`, see `["gate"]`.
    """
    if exact and (pair or tables or fail_above is not None):
        raise ValueError("exact goes with none of pair, tables and fail_above")
    first, second = (side if isinstance(side, Run) else Run(side) for side in (before, after))
    options = {"pairs": list((pair or {}).items()), "tables": tables, "exact": exact, "fail_above": fail_above}
    return _loaded(*_native.diff(first._run, second._run, _query(dispatch, kernel).within(range, from_, to), options))


def rank(
    *variants: Run | _Path | Iterable[Run | _Path],
    dispatch: _Dispatch = None,
    kernel: str | None = None,
    tables: bool = False,
    range: str | None = None,
    from_: str | None = None,
    to: str | None = None,
) -> dict[str, Any]:
    """What `wavelens rank --json` prints: variants of a kernel, the best first. Give runs or paths, or a list of them.

    A variant that cannot be read or compared is in `["unranked"]`, with a warning.
    """
    natives: list[_native.Run | str] = []
    for given in variants:
        for variant in [given] if isinstance(given, (Run, str, os.PathLike)) else given:
            natives.append(variant._run if isinstance(variant, Run) else os.path.expanduser(variant))
    return _loaded(*_native.rank(natives, _query(dispatch, kernel).within(range, from_, to), tables))


def library_path() -> Path:
    """The C library in this package, which stands in for AMD's librocprof-trace-decoder.so."""
    return Path(__file__).with_name("librocprof-trace-decoder.so")


def _query(dispatch: _Dispatch, kernel: str | None) -> _native.Query:
    if dispatch is None or isinstance(dispatch, str):
        return _native.Query([], dispatch, kernel)
    numbers = list(dispatch) if isinstance(dispatch, Iterable) else [dispatch]
    if not numbers:
        raise ValueError("dispatch= names no dispatch; None means all")
    return _native.Query(numbers, None, kernel)


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=4)


def _warned(columns: _Columns, messages: list[str]) -> _Columns:
    _warn(messages)
    return columns


def _loaded(text: str, messages: list[str]) -> dict[str, Any]:
    _warn(messages)
    result: dict[str, Any] = json.loads(text)
    return result
