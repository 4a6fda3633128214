"""The stored form of a certificate. Whatever is read is untrusted.

A new format may only add: a kind of record, or a field that is declared with ``added_in`` and whose
default keeps the old meaning. A certificate remembers its format, so it is written back as it
was read, and verified by the rules that it was made under.
"""

import math
from typing import Any

from ._accountant import check_counts, check_delta, theorem_for
from ._assumptions import key_of, recognised, restored
from ._claim import FORMAT_VERSION, Claim
from ._fields import checked, checked_keys, stored_fields
from ._records import RECORD_TYPES, ClassTally, Record
from ._subject import Subject
from ._tails import check_inequality

MAX_ENTRIES = 20_000  # records, classes or assumptions
MAX_VALUES = 5_000_000  # numbers in all the records together

_SCALARS = {
    "bound": float,
    "delta": float,
    "method": str,
    "n_samples": int,
    "n_errors": int,
    "inequality": str,
}


def write(certificate: Claim) -> dict[str, Any]:
    kinds = {record_type: kind for kind, record_type in RECORD_TYPES.items()}
    if strays := {kind.__name__ for kind in map(type, certificate.ledger) if kind not in kinds}:
        raise TypeError(
            f"Only the package's own records can be stored, not {sorted(strays)}: "
            "whoever reads the certificate would lack your subclass."
        )
    version, subject = certificate.format_version, certificate.subject
    class_bounds = certificate.class_bounds
    data = {
        "format_version": version,
        **{name: getattr(certificate, name) for name in _SCALARS},
        # JSON has no infinity, which is the complexity of a node beyond its sieve.
        "complexity": certificate.complexity if certificate.complexity < math.inf else None,
        "baseline_error": certificate.baseline_error,
        "class_bounds": None if class_bounds is None else list(class_bounds),
        "ledger": [{"kind": kinds[type(r)], **r._to_json(version)} for r in certificate.ledger],
        "assumptions": list(map(str, certificate.assumptions)),
        "assumption_keys": list(map(key_of, certificate.assumptions)),
        "class_tallies": [tally._to_json(version) for tally in certificate.class_tallies],
        "subject": None if subject is None else subject._to_json(version),
    }
    stored = _stored_keys(version)
    return {name: value for name, value in data.items() if name in stored}


def read(data: object, *, any_size: bool = False) -> dict[str, Any]:
    """Check ``data``, and return the fields of its certificate.

    ``any_size`` is for pickles: whatever a fit made must load again.
    """
    if not isinstance(data, dict) or "format_version" not in data:
        raise ValueError("A stored certificate is a dict with a format_version.")
    version = checked(data["format_version"], int, "format_version")
    if not 1 <= version <= FORMAT_VERSION:
        raise ValueError(
            f"This certificate has format_version {version}, and this sklearn-isca reads "
            f"1 to {FORMAT_VERSION}. If it is newer, upgrade sklearn-isca."
        )
    checked_keys(data, _stored_keys(version), "A stored certificate")
    if not any_size:
        _check_size(data)
    fields = {name: checked(data[name], kind, name) for name, kind in _SCALARS.items()}
    fields["format_version"] = version
    check_delta(fields["delta"])
    check_inequality(fields["inequality"])
    check_counts(fields["n_samples"], fields["n_errors"])
    _rate(fields["bound"], "bound")

    complexity, baseline = data["complexity"], data["baseline_error"]
    fields["complexity"] = (
        math.inf if complexity is None else checked(complexity, float, "complexity")
    )
    fields["baseline_error"] = None if baseline is None else _rate(baseline, "baseline_error")
    fields["assumptions"] = _read_assumptions(data)
    fields["class_tallies"] = tuple(
        ClassTally._from_json(entry, version) for entry in _entries(data, "class_tallies")
    )
    subject = data.get("subject")
    fields["subject"] = None if subject is None else Subject._from_json(subject, version)
    fields["class_bounds"] = None
    if data["class_bounds"] is not None:
        limits = _entries(data, "class_bounds")
        if len(limits) != len(fields["class_tallies"]):
            raise ValueError("class_bounds must have one entry for each of class_tallies.")
        fields["class_bounds"] = tuple(_rate(limit, "class_bounds") for limit in limits)
    fields["ledger"] = tuple(
        _read_record(place, entry, version) for place, entry in enumerate(_entries(data, "ledger"))
    )
    if theorem_for(fields["ledger"]).method != fields["method"]:
        raise ValueError("method is not the theorem that the ledger calls for.")
    return fields


def _stored_keys(version: int) -> set[str]:
    return {*stored_fields(Claim, version), *["assumption_keys"] * (version >= 3)}


def _read_assumptions(data: dict[str, Any]) -> tuple[str, ...]:
    sentences = checked(_entries(data, "assumptions"), tuple[str, ...], "assumptions")
    if "assumption_keys" not in data:
        return tuple(map(recognised, sentences))
    keys = _entries(data, "assumption_keys")
    if len(keys) != len(sentences):
        raise ValueError("assumption_keys must have one entry for each of assumptions.")
    keys = [checked(key, str | None, "assumption_keys") for key in keys]
    return tuple(map(restored, sentences, keys))


def _rate(value: object, name: str) -> float:
    rate: float = checked(value, float, name)
    if rate > 1:
        raise ValueError(f"{name} must be at most 1.")
    return rate


def _entries(data: dict[str, Any], name: str) -> list[Any]:
    entries = data[name]
    if not isinstance(entries, list):
        raise ValueError(f"{name} must be a list.")
    return entries


def _check_size(data: dict[str, Any]) -> None:
    for name in ("ledger", "assumptions", "class_tallies"):
        if len(_entries(data, name)) > MAX_ENTRIES:
            raise ValueError(f"{name} must be a list of at most {MAX_ENTRIES:,} entries.")
    records = (entry for entry in data["ledger"] if _is_record(entry))
    lists = (v for record in records for v in record.values() if isinstance(v, (list, tuple)))
    if sum(map(len, lists)) > MAX_VALUES:
        raise ValueError(f"The ledger holds more than {MAX_VALUES:,} numbers.")


def _is_record(entry: object) -> bool:
    kind = entry.get("kind") if isinstance(entry, dict) and len(entry) < 20 else None
    return isinstance(kind, str) and kind in RECORD_TYPES


def _read_record(place: int, entry: Any, version: int) -> Record:
    if not _is_record(entry):
        raise ValueError(
            f"ledger[{place}] must be a dict whose kind is one of {sorted(RECORD_TYPES)}. "
            "If a later release wrote it, upgrade sklearn-isca."
        )
    try:
        fields = {name: value for name, value in entry.items() if name != "kind"}
        return RECORD_TYPES[entry["kind"]]._from_json(fields, version)
    except ValueError as error:
        raise ValueError(f"ledger[{place}]: {error}") from None
