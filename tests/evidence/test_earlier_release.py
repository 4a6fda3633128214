"""Models of format 2 pass a full check, and what another search would find does not forge them."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sklearn_isca as isca
from sklearn_isca._evidence.checking import examine
from sklearn_isca._persistence.saving import checksum
from sklearn_isca.bounds import Weight

from ..persistence.make_saved import SAVED, draw
from .test_checking import forge_certificate, forge_model, forge_subject, refused

EXPECTED = json.loads((SAVED / "format2" / "expected.json").read_text())["models"]
FILE = (SAVED / "format2" / "models.pickle").read_bytes()


def load(name):
    """The model, and its X, y and groups."""
    table = EXPECTED[name]["table"]
    columns, y = draw(1500 if table == "wide" else 500, seed=0)[table]
    groups = np.arange(len(y)) // 2 if name == "grouped" else None
    return pickle.loads(FILE)["models"][name], (pd.DataFrame(columns), y, groups)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_passes_a_full_check(name):
    model, rows = load(name)
    assert isca.check_certificate(model, *rows)


def test_edits_of_a_stored_model_are_found():
    model, rows = load("sums")
    ledger = [replace(r, nats=0.0) if type(r) is Weight else r for r in model.certificate_.ledger]
    refused(forge_certificate(model, ledger=tuple(ledger)), "fails its check: ledger", *rows)
    refused(forge_subject(load("sums")[0], settings=()), "leaves out the setting", *rows)
    model = load("sums")[0]
    finer = replace(model._model_.refined, proba=model._model_.refined.proba**1.1)
    refused(forge_model(model, refined=finer), "fails its check.*refined.proba", *rows)


def test_where_the_search_has_changed_all_else_is_still_checked(monkeypatch):
    shortlist = isca.GreedyTreeISCA._shortlist
    monkeypatch.setattr(
        isca.GreedyTreeISCA,
        "_shortlist",
        lambda self, training: shortlist(self.set_params(max_depth=1), training),
    )
    model, rows = load("grouped")
    checked, (unchecked,) = examine(model, *rows)
    assert "probabilities" in checked[-1]
    assert "this release's search finds another" in unchecked
    refused(model, "only in part", *rows)
    for field in "counts", "proba":
        edited = {field: getattr(model._model_, field)[:, ::-1]}
        refused(forge_model(load("grouped")[0], **edited), f"fails its check.*{field}", *rows)
    model._cell_tally_["cell"][0] = model._cell_tally_["cell"].max()
    refused(model, "fails its check: the rules' tally", *rows)


def test_a_setting_that_was_changed_before_saving_is_read_from_the_certificate():
    state = load("selective")[0].__getstate__()
    content = json.loads(state["document"])
    del content["attributes"]["_settings_"]
    content["attributes"] |= {"max_error": 0.001, "note": "the user's own"}
    document = json.dumps(content)
    state |= {"format_version": 2, "document": document}
    model = isca.SelectiveClassifier.__new__(isca.SelectiveClassifier)
    model.__setstate__(state | {"checksum": checksum(document, state["arrays"])})
    assert (model.max_error, model._record().settings["max_error"]) == (0.001, 0.3)
    assert "note" not in model._record().settings
