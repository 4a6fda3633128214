"""The versioned state that pickle, joblib and skops store for an estimator or a monitor.

Whatever was stored must open in every later release. So the state names no private module or
class, and a release that changes a fitted attribute or a part's field adds to ``UPGRADES``.
"""

import hashlib
import inspect
import json
import sys
from typing import Any

import numpy as np

from .._models.checks import require
from .saved_form import Packer, Unpacker
from .saved_parts import check_fitted_attributes
from .upgrades import FORMAT_VERSION, upgraded
from .wrapped_digest import describe_objects, mend_and_check_objects

_PACKAGE = __name__.partition(".")[0]
_LAYOUT = {
    "format_version": int,
    "written_by": str,
    "document": str,
    "arrays": bytes,
    "objects": list,
    "checksum": str,
}


def saved_state(estimator: Any) -> dict[str, Any]:
    packer, kind = Packer(), _public_name(type(estimator))
    attributes = {name: packer.pack(value) for name, value in sorted(vars(estimator).items())}
    content: dict[str, Any] = {"estimator": kind, "attributes": attributes}
    if packer.objects:
        content["objects"] = describe_objects(packer.objects)
    document, arrays = json.dumps(content, separators=(",", ":")), bytes(packer.arrays)
    return {
        "format_version": FORMAT_VERSION,
        "written_by": _release(),
        "document": document,
        "arrays": arrays,
        "objects": packer.objects,
        "checksum": checksum(document, arrays),
    }


def loaded_attributes(kind: type, state: Any) -> dict[str, Any]:
    _refuse_newer(state, kind.__name__)
    try:
        with np.errstate(all="ignore"):
            attributes = _read(state, _public_name(kind))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise ValueError(
            f"This saved {kind.__name__} is damaged or inconsistent, and was not loaded: "
            f"{error!s:.300}"
        ) from error
    except RecursionError:
        raise ValueError(f"This saved {kind.__name__} is nested too deeply.") from None
    if "_settings_" in attributes:  # of an older file, it also holds any attribute of the user's
        settings = default_settings(kind) | attributes["_settings_"]
        names = inspect.signature(kind).parameters
        attributes["_settings_"] = {
            name: settings[name] for name in sorted(settings.keys() & names)
        }
    return default_settings(kind) | attributes


def checksum(document: str, arrays: bytes) -> str:
    """It reveals damage. Whoever means to forge a model can work it out again."""
    digest = hashlib.sha256(document.encode())
    digest.update(arrays)
    return digest.hexdigest()


def _refuse_newer(state: Any, name: str) -> None:
    """Nothing else is supposed of a later format than these two keys."""
    version = state.get("format_version") if isinstance(state, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"This {name} was saved by sklearn-isca {state.get('written_by')!s:.40} in format "
            f"{version}, and sklearn-isca {_release()} reads formats up to {FORMAT_VERSION}. "
            "Upgrade sklearn-isca."
        )


def _read(state: Any, estimator: str) -> dict[str, Any]:
    require(isinstance(state, dict), "its state is not a dict")
    for key, kind in _LAYOUT.items():
        require(type(state.get(key)) is kind, f"its state has no proper {key}")
    require(state["format_version"] >= 1, "its format_version is below 1")
    require(
        checksum(state["document"], state["arrays"]) == state["checksum"],
        "its checksum does not match its content",
    )
    content = json.loads(state["document"])
    require(content["estimator"] == estimator, f"it holds the state of a {content['estimator']}")
    mend_and_check_objects(state["objects"], content.get("objects"))
    unpacker = Unpacker(state["arrays"], state["objects"], state["format_version"])
    attributes = {name: unpacker.unpack(value) for name, value in content["attributes"].items()}
    check_fitted_attributes(upgraded(estimator, attributes, state["format_version"]))
    return attributes


def default_settings(kind: type) -> dict[str, Any]:
    """A parameter that is newer than the file takes its default."""
    parameters = inspect.signature(kind).parameters.items()
    return {name: p.default for name, p in parameters if p.default is not p.empty}


def _public_name(kind: type) -> str:
    """Users may rename their own subclasses."""
    return next((base.__name__ for base in kind.__mro__ if base.__module__ == _PACKAGE), "")


def _release() -> str:
    return str(sys.modules[_PACKAGE].__version__)
