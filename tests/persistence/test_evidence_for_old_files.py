"""Models that were saved in format 1 can be exported as SQL, and get a report."""

import json
import pickle

import pandas as pd
import pytest

from sklearn_isca import write_report
from tests.sql_engines import select

from .make_saved import SAVED, draw

EXPECTED = json.loads((SAVED / "format1" / "expected.json").read_text())


def load(name):
    """The model, and the rows and labels that it was fitted on."""
    model = pickle.loads((SAVED / "format1" / "models.pickle").read_bytes())["models"][name]
    columns, y = draw(500, seed=0)[EXPECTED["models"][name]["table"]]
    return model, pd.DataFrame(columns), y


@pytest.mark.parametrize("name", ["greedy", "histogram", "dyadic", "polynomial", "perceptron"])
def test_sql(name):
    model, X, _ = load(name)
    assert select("duckdb", model.export_sql(), X) == model.predict(X).tolist()


@pytest.mark.parametrize("name", ["greedy", "histogram", "dyadic", "perceptron", "holdout"])
def test_report(name, tmp_path):
    model, X, y = load(name)
    write_report(model, X, y, tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert repr(model.generalization_bound_) in text
    assert "Fingerprint of the model" not in text
