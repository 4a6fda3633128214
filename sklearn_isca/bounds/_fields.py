"""Frozen plain data whose fields are checked against their annotations."""

import dataclasses
import math
from collections.abc import Callable
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Any, Self, get_args, get_origin, get_type_hints

import numpy as np

MAX_ITEMS = 2_000_000
MAX_TEXT = 10_000
MAX_INTEGER_BITS = 1000  # so that every integer converts to a float

_LARGEST_EXACT = 2**53  # floats hold every integer below it


class Assumption(str):
    """A sentence that knows its key, such as ``frozen:'teacher'``."""

    key: str

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # a pickle names no private class


def added_in(format_version: int, default: Any) -> Any:
    """Declare a field that earlier formats lack. Its default must keep their meaning."""
    return dataclasses.field(default=default, metadata={"added_in": format_version})


def stored_fields(cls: Any, format_version: int) -> list[str]:
    """The fields of a dataclass that this format has."""
    fields = dataclasses.fields(cls)
    return [field.name for field in fields if field.metadata.get("added_in", 1) <= format_version]


@dataclasses.dataclass(frozen=True)
class PlainData:
    """Fields are text, flags, non-negative integers or floats, or flat tuples of those."""

    def __post_init__(self) -> None:
        for name, kind in _annotations(type(self)).items():
            where = f"{type(self).__name__}.{name}"
            object.__setattr__(self, name, checked(getattr(self, name), kind, where))
        self._check()

    def _check(self) -> None:
        """Raise ``ValueError`` if the fields contradict one another."""

    def _require(self, holds: bool, message: str) -> None:
        if not holds:
            raise ValueError(f"{type(self).__name__}: {message}.")

    def _to_json(self, format_version: int) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in stored_fields(self, format_version)}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

    @classmethod
    def _from_json(cls, data: object, format_version: int) -> Self:
        return cls(**checked_keys(data, set(stored_fields(cls, format_version)), cls.__name__))


def _read_annotations(cls: type) -> dict[str, Any]:
    hints = get_type_hints(cls)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls)}


_annotations: Callable[[type], dict[str, Any]] = cache(_read_annotations)


def checked_keys(data: object, keys: set[str], where: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise ValueError(f"{where} must be a dict, not {type(data).__name__}.")
    if lacking := sorted(key for key in keys if key not in data):
        raise ValueError(f"{where} lacks the keys {lacking}.")
    if len(data) > len(keys):
        stray = next(key for key in data if key not in keys)
        shown = repr(stray[:40]) if isinstance(stray, str) else f"of type {type(stray).__name__}"
        raise ValueError(f"{where} has an unknown key {shown}.")
    return data


def checked(value: Any, kind: Any, where: str) -> Any:
    """Return ``value`` as the built-in type ``kind``. Errors never echo it: it may be huge."""
    if type(value) is kind and kind is not str and 0 <= value < _LARGEST_EXACT:
        return value
    if isinstance(kind, UnionType):  # a type or None
        return None if value is None else checked(value, get_args(kind)[0], where)
    if kind is bool:
        if not isinstance(value, (bool, np.bool_)):
            raise ValueError(f"{where} must be true or false, not {type(value).__name__}.")
        return bool(value)
    if get_origin(kind) is tuple:
        items = value.tolist() if isinstance(value, np.ndarray) else value
        if not isinstance(items, (list, tuple)) or len(items) > MAX_ITEMS:
            raise ValueError(f"{where} must be a list of at most {MAX_ITEMS:,} items.")
        return _checked_items(items, get_args(kind)[0], where)
    if kind is str:
        if not isinstance(value, str) or len(value) > MAX_TEXT:
            raise ValueError(f"{where} must be text of at most {MAX_TEXT:,} characters.")
        return value if isinstance(value, Assumption) else str(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{where} must be a number, not {type(value).__name__}.")
    if not _is_amount(value, kind):
        noun = "integer" if kind is int else "number"
        raise ValueError(f"{where} must be a finite, non-negative {noun}.")
    return kind(value)


def _checked_items(items: Any, kind: type, where: str) -> tuple[Any, ...]:
    types = set(map(type, items))
    if kind is not str and len(items) > 100 and types <= {int, float}:
        # Millions of plain numbers must be quick, so only the likely culprits are checked.
        floats = np.array([item for item in items if type(item) is float])
        is_odd = floats != (np.floor(floats) if kind is int else floats)
        for item in [min(items), max(items), *floats[is_odd][:1], floats.max(initial=0)]:
            checked(item, kind, where)
        return tuple(map(kind, items))
    return tuple(checked(item, kind, where) for item in items)


def _is_amount(value: Any, kind: type) -> bool:
    if isinstance(value, Integral):
        return 0 <= int(value) < 2**MAX_INTEGER_BITS
    if kind is int:  # some stores write every number with a point
        return 0 <= value < _LARGEST_EXACT and value == int(value)
    return bool(0 <= value < math.inf)
