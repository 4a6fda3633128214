"""A certificate that contradicts itself is refused, unless its format had no such rule."""

import json
from dataclasses import dataclass, replace

import pytest

from sklearn_isca.bounds import Certificate, ClassTally, Leaves, NamedRows, Record, certify
from sklearn_isca.bounds._records import RECORD_TYPES, Groups, OrderCheck
from sklearn_isca.bounds._subject import Subject

from ..persistence.make_saved import SAVED

SOUND = certify([], n_samples=1000, n_errors=400)
CONTRADICTIONS = {
    "hold 0 errors in 1,000 rows": {"class_tallies": [("a", 500, 0), ("b", 500, 0)]},
    "hold 500 errors in 900 rows": {"class_tallies": [("a", 900, 500)]},
    "3 are named and left out": {
        "ledger": (NamedRows("cuts", 3, 3, 0),),
        "class_tallies": [("a", 500, 200), ("b", 500, 200)],
    },
    "ledger names do not agree": {"ledger": (NamedRows("cuts", 700, 700, 0),)},
    "sum to at most 1, not 8": {"ledger": (Leaves("leaves", [50] * 8, [0.0] * 8, [0] * 8),)},
    "always predicts one class": {"class_tallies": [("a", 1000, 400, 1.0, "always")]},
    "one row is counted for each group": {"ledger": (Groups("groups", 200, 1000),)},
    "at most one test": {"ledger": (OrderCheck("order", 1e-9, False),) * 2},
    "more than the rows": {"subject": Subject("Stump", n_rows=999)},
}


@pytest.mark.parametrize("cause", CONTRADICTIONS)
def test_what_the_first_format_let_pass_is_refused_and_prints_as_invalid(cause):
    fields = dict(CONTRADICTIONS[cause])
    fields["class_tallies"] = tuple(ClassTally(*t) for t in fields.get("class_tallies", ()))
    old = replace(SOUND, **fields, format_version=1).restate()
    assert old.verify()
    new = Certificate.from_dict(replace(old, format_version=2).to_dict())
    for use in new.verify, new.restate:
        with pytest.raises(ValueError, match=cause):
            use()
    for text in str(new), repr(new), new._repr_html_():
        assert "INVALID" in text
        assert "With probability" not in text


@pytest.mark.parametrize("change", [{"bound": 0.9}, {"complexity": 3.0}, {"baseline_error": 0.5}])
def test_a_wrong_figure_prints_as_invalid_even_on_the_safe_side(change):
    assert str(replace(SOUND, **change)).startswith("INVALID")


def test_certificates_of_the_first_format_are_written_back_as_they_were():
    stored = json.loads((SAVED / "format1" / "expected.json").read_text())
    models = [model["certificate"] for model in stored["models"].values()]
    for data in [*stored["certificates"].values(), *models]:
        certificate = Certificate.from_dict(data)
        assert certificate.verify()
        assert certificate.to_dict() == data
        assert certificate.restate(delta=0.1).format_version == 1
    with pytest.raises(ValueError, match="unknown key 'subject'"):
        Certificate.from_dict({**data, "subject": None})


@pytest.mark.parametrize("kind", [None, "mine"])
def test_a_new_kind_of_record_is_refused_with_the_reason(kind, request):
    @dataclass(frozen=True)
    class Mine(Record, kind=kind):
        nats: float

    request.addfinalizer(lambda: RECORD_TYPES.pop(kind, None))
    with pytest.raises(TypeError, match=r"not Mine.* cannot add a kind\. Use Weight"):
        certify([Mine("prior", 1.0)], n_samples=9, n_errors=0)
