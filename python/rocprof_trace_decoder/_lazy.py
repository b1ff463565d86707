"""Lists whose objects are made when the list is first looked at."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from threading import RLock
from typing import Any

from wavelens._native import RecordStore

_FILLING = RLock()


class _Filled(list[Any]):
    """What a lazy list turns into, after which it costs no more than any list."""

    __slots__ = ("_parts",)
    _parts: Sequence[RecordStore]

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return list, (), None, iter(self)


class _Lazy(_Filled):
    """Knows only its length. Any other use fills it. The extension reads `_parts` to skip the objects altogether."""

    __slots__ = ()

    def __new__(cls, *items: Any) -> Any:
        # Code such as `dataclasses.asdict` builds "another of this type".
        return list(*items)

    def __len__(self) -> int:
        with _FILLING:
            return sum(map(len, self._parts)) or list.__len__(self)

    def __radd__(self, other: object) -> Any:
        # A plain list on the left reads this one's storage directly, once this method has declined.
        _fill(self)
        return NotImplemented


def _fill(value: object) -> None:
    with _FILLING:
        if type(value) is _Lazy:
            for objects in [part.objects() for part in value._parts]:
                list.extend(value, objects)
            value._parts = ()
            object.__setattr__(value, "__class__", _Filled)


def _filling(name: str) -> Callable[..., Any]:
    def method(*arguments: Any, **keywords: Any) -> Any:
        for argument in arguments:
            _fill(argument)
        return getattr(list, name)(*arguments, **keywords)

    return method


for _name in vars(list).keys() - vars(_Lazy).keys() - {"__class_getitem__", "__getattribute__", "__hash__", "__init__"}:
    setattr(_Lazy, _name, _filling(_name))


def lazy_list(*parts: RecordStore) -> list[Any]:
    """A list of the records of `parts`, one after the other."""
    made = list.__new__(_Lazy)
    made._parts = parts
    return made
