"""Fitted attributes as JSON and raw bytes, which outlive any version of Python or NumPy.

None, booleans, numbers, text and lists stand for themselves. Any other value is a dict whose
``is`` says what it was. What is not ours to describe, such as a wrapped estimator, is set aside
in ``objects`` for pickle or skops to store.
"""

import math
import sys
from enum import Enum
from typing import Any

import numpy as np
from scipy import sparse

from .._arrays import Array
from .._models.checks import require
from ..bounds import Certificate
from .saved_parts import build_part, describe_part
from .upgrades import FORMAT_VERSION, upgraded

_PLAIN = (type(None), bool, int, float, str)
_RAW_KINDS = "biufSUMm"  # of dtypes whose bytes are their values
_SPARSE = {"csr_array": sparse.csr_array, "csr_matrix": sparse.csr_matrix}


class Packer:
    def __init__(self) -> None:
        self.arrays = bytearray()
        self.objects: list[Any] = []

    def pack(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is list:
            return self._pack_all(value)
        if kind is tuple:
            return {"is": "tuple", "items": self._pack_all(value)}
        if kind is set and all(type(item) is str for item in value):
            return {"is": "set", "items": sorted(value)}
        if kind is dict:
            keys, values = self._pack_all(value), self._pack_all(value.values())
            return {"is": "dict", "keys": keys, "values": values}
        if kind is np.ndarray and value.dtype.kind == "O":
            return {"is": "object_array", "shape": value.shape, "items": self._pack_all(value.flat)}
        if kind is np.ndarray and value.dtype.kind in _RAW_KINDS:
            return {"is": "array", **self._pack_raw(value)}
        if isinstance(value, np.generic) and value.dtype.kind in _RAW_KINDS:
            return {"is": "scalar", **self._pack_raw(np.asarray(value))}
        if kind in _SPARSE.values():
            arrays = self._pack_all([value.data, value.indices, value.indptr])
            return {"is": kind.__name__, "shape": list(map(int, value.shape)), "items": arrays}
        if kind is Certificate:
            return {"is": "certificate", "fields": value.__getstate__()}
        if isinstance(value, Enum):  # skops can store its class, but cannot load a member
            return {"is": "enum", "items": self._pack_all([kind, value.value])}
        if form := self._pack_pandas(value):
            return form
        if part := describe_part(value):
            name, fields = part
            packed = {field: self.pack(content) for field, content in fields.items()}
            return {"is": "part", "name": name, "fields": packed}
        self.objects.append(value)
        return {"is": "object", "place": len(self.objects) - 1}

    def _pack_all(self, values: Any) -> list[Any]:
        return [self.pack(value) for value in values]

    def _pack_pandas(self, value: Any) -> dict[str, Any] | None:
        """Categories of these types, which skops would write and then fail to read."""
        if (pd := sys.modules.get("pandas")) is None:
            return None
        makers: dict[type, Any] = {
            pd.Timestamp: lambda: [value.isoformat()],
            pd.Timedelta: lambda: [value.to_timedelta64()],
            pd.Interval: lambda: [value.left, value.right, value.closed],
        }
        if type(value) not in makers:
            return None
        return {"is": type(value).__name__, "items": self._pack_all(makers[type(value)]())}

    def _pack_raw(self, array: Array) -> dict[str, Any]:
        order: Any = "F" if np.isfortran(array) else "C"  # sums may round by the layout
        start = len(self.arrays)
        self.arrays += array.tobytes(order)
        return {"dtype": array.dtype.str, "shape": array.shape, "order": order, "start": start}


class Unpacker:
    def __init__(self, arrays: bytes, objects: list[Any], version: int = FORMAT_VERSION) -> None:
        self._arrays, self._objects, self._version = arrays, objects, version

    def unpack(self, form: Any) -> Any:
        if isinstance(form, list):
            return [self.unpack(item) for item in form]
        if not isinstance(form, dict):
            return form
        match form["is"]:
            case "tuple":
                return tuple(self.unpack(form["items"]))
            case "set":
                return set(self.unpack(form["items"]))
            case "dict":
                keys, values = self.unpack(form["keys"]), self.unpack(form["values"])
                return dict(zip(keys, values, strict=True))
            case "object_array":
                return np.fromiter(self.unpack(form["items"]), object).reshape(form["shape"])
            case "array":
                return self._unpack_raw(form)
            case "scalar":
                return self._unpack_raw(form)[()]
            case "csr_array" | "csr_matrix":
                matrix = _SPARSE[form["is"]](
                    tuple(self.unpack(form["items"])), tuple(form["shape"])
                )
                matrix.check_format(full_check=True)
                return matrix
            case "Timestamp" | "Timedelta" | "Interval":
                import pandas as pd

                return getattr(pd, form["is"])(*self.unpack(form["items"]))
            case "enum":
                kind, value = self.unpack(form["items"])
                require(issubclass(kind, Enum), "it holds a member of a class that is no Enum")
                return kind(value)
            case "certificate":
                certificate = Certificate.__new__(Certificate)
                certificate.__setstate__(form["fields"])
                return certificate
            case "part":
                fields = {field: self.unpack(value) for field, value in form["fields"].items()}
                return build_part(form["name"], upgraded(form["name"], fields, self._version))
            case "object":
                return self._objects[form["place"]]
        raise ValueError(f"it holds a value of the unknown kind {form['is']!r}.")

    def _unpack_raw(self, form: dict[str, Any]) -> Array:
        dtype, shape = np.dtype(form["dtype"]), form["shape"]
        require(dtype.kind in _RAW_KINDS, f"it holds an array of {dtype}")
        require(all(type(n) is int and n >= 0 for n in shape), "an array has no proper shape")
        flat = np.frombuffer(self._arrays, dtype, math.prod(shape), form["start"])
        # A copy is writable, aligned and in this machine's byte order, as the kernels expect.
        return flat.astype(dtype.newbyteorder("=")).reshape(shape, order=form["order"])
