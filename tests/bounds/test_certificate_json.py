"""``Certificate.from_dict`` gives a usable certificate or a ``ValueError``, whatever it is fed."""

import contextlib
import copy
import json
import math
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_isca import Certificate
from sklearn_isca.bounds import Sieve, Weight, certify
from sklearn_isca.bounds._records import RECORD_TYPES

from .certificates import CERTIFICATES

EDGES = [0, 1, -1, 2, 999, 1000, 1001, 10**12, 2**53, 2**63, 2**999, 10**400]
EDGES += [-0.0, 5e-324, 1e-300, 0.5, 1 - 2**-53, 1.0, 1e18, 1e299, 1.7e308, math.inf, math.nan]
NUMBERS = st.sampled_from(EDGES) | st.integers(0, 2000) | st.floats(0, 100)
WORDS = st.sampled_from(["", "1", "\ud800", "\0", "hoeffding", *CERTIFICATES, *RECORD_TYPES])
ANYTHING = st.recursive(
    NUMBERS | WORDS | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)
every_method = pytest.mark.parametrize("method", CERTIFICATES)


def places(data):
    """Each container in ``data`` with each of its keys."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, (dict, list)):
            yield from places(value)


def read_and_use(data):
    """Any other exception than ``ValueError``, or a numeric warning, fails the test."""
    with contextlib.suppress(ValueError):
        certificate = Certificate.from_dict(data)
        json.dumps(certificate.to_dict(), allow_nan=False)
        repr(certificate)
        str(certificate)
        certificate.verify()
        return certificate


def edited(method, *path, to):
    data = inner = CERTIFICATES[method].to_dict()
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = to
    return data


def test_the_samples_hold_every_kind_of_record():
    kinds = {type(record) for c in CERTIFICATES.values() for record in c.ledger}
    assert kinds == set(RECORD_TYPES.values())


@every_method
@pytest.mark.parametrize("parse_int", [int, float])
def test_round_trip_even_if_a_store_writes_integers_with_a_point(method, parse_int):
    text = json.dumps(CERTIFICATES[method].to_dict(), allow_nan=False, sort_keys=True)
    again = Certificate.from_dict(json.loads(text, parse_int=parse_int))
    assert again.verify()
    assert again.method == method
    assert json.dumps(again.to_dict(), sort_keys=True) == text


def test_an_infinite_price_goes_through_strict_json():
    node = Sieve.geometric(first=1, ratio=2, shells=2).node([99])
    certificate = certify([node], n_samples=9, n_errors=0)
    assert read_and_use(json.loads(json.dumps(certificate.to_dict()))) == certificate


@every_method
def test_each_number_at_each_edge(method):
    data = CERTIFICATES[method].to_dict()
    for container, key in list(places(data)):
        if type(original := container[key]) in (int, float):
            for container[key] in EDGES:
                found = read_and_use(data)
                assert found is None or 0.001 < found.bound <= 1
            container[key] = original
    assert read_and_use(data) == CERTIFICATES[method]


@every_method
@given(st.data())
def test_several_random_edits(method, draws):
    data = CERTIFICATES[method].to_dict()
    strangers = [r for c in CERTIFICATES.values() for r in c.to_dict()["ledger"]]
    for _ in range(draws.draw(st.integers(1, 3))):
        spots = list(places(data))
        container, key = spots[draws.draw(st.integers(0, len(spots) - 1))]
        if draws.draw(st.integers(0, 5)) == 5:
            del container[key]
        else:
            container[key] = copy.deepcopy(
                draws.draw(st.one_of(NUMBERS, ANYTHING, st.sampled_from(strangers)))
            )
    if (found := read_and_use(data)) is not None:
        assert found.bound == pytest.approx(found.restate().bound)


@given(ANYTHING)
def test_what_is_no_certificate(data):
    with pytest.raises(ValueError, match="format_version"):
        Certificate.from_dict(data)


@every_method
def test_deep_or_circular_values_anywhere(method):
    deep, circular = [], []
    for _ in range(5000):
        deep = [deep]
    circular.append(circular)
    data = CERTIFICATES[method].to_dict()
    for container, key in list(places(data)):
        original = container[key]
        for container[key] in deep, circular, {"kind": deep}:
            with pytest.raises(ValueError, match=r"^.{10,400}$"):
                Certificate.from_dict(data)
        container[key] = original


@pytest.mark.parametrize(
    ("method", "path", "value", "cause"),
    [
        ("full", ["format_version"], 99, "upgrade sklearn-isca"),
        ("full", ["method"], "holdout", "not the theorem"),
        ("full", ["bound"], "0.2", "bound must be a number, not str"),
        ("full", ["n_errors"], 1001, "n_errors <= n_samples"),
        ("full", ["n_errors"], 99.5, "n_errors must be .* integer"),
        ("full", ["signed by"], "me", "unknown key 'signed by'"),
        ("full", ["ledger", 1, "nats"], -1, r"ledger\[1\]: Weight.nats"),
        ("full", ["ledger", 1, "kind"], "Weight", r"ledger\[1\] must be a dict whose kind"),
        ("full", ["ledger", 1], {"kind": "weight"}, r"lacks the keys \['nats', 'what'\]"),
        ("full", ["ledger", 1, "what"], "a" * 10**5, "at most 10,000 characters"),
        ("full", ["ledger"], [{}] * 60_000, "at most 20,000 entries"),
        ("full", ["ledger"], [{"kind": "leaves", "nats": [1] * 10**4}] * 10**3, "more than 5,"),
        ("adaptive", ["ledger", 0, "nats"], [1.0, math.nan] * 99, "Leaves.nats must be"),
        ("adaptive", ["ledger", 0, "errors"], [1, 1.5, 2] * 99, "Leaves.errors must be"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_errors_name_the_cause(method, path, value, cause):
    with pytest.raises(ValueError, match=cause):
        Certificate.from_dict(edited(method, *path, to=value))


@every_method
def test_a_lowered_bound_is_read_and_then_exposed(method):
    forged = Certificate.from_dict(edited(method, "bound", to=0.11))
    assert str(forged).startswith("INVALID")
    assert "INVALID" in forged._repr_html_()
    assert "INVALID" not in str(CERTIFICATES[method])
    with pytest.raises(ValueError, match=r"states bound=0\.11"):
        forged.verify()


def test_a_record_of_the_users_own_is_refused_when_stored():
    @dataclass(frozen=True)
    class Mine(Weight):
        pass

    with pytest.raises(TypeError, match="Mine"):
        certify([Mine("w", 1)], n_samples=9, n_errors=0).to_dict()
