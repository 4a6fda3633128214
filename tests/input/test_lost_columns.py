"""``predict`` notices a column that has lost all its values since ``fit``."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from sklearn_isca import GreedyTreeISCA, HoldoutCertifier, InputWarning

from .samples import LABELS, blobs, two

pytestmark = pytest.mark.filterwarnings("error::sklearn_isca.InputWarning")

X, y = blobs()


def without(column, rows=X):
    return np.where(np.arange(3) == column, np.nan, rows)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_numbers(make_on_tables, container):
    model = make_on_tables().fit(container(X), y)
    with pytest.raises(InputWarning, match="Column 0 is missing throughout"):
        model.predict(container(without(0)[:20]))
    model.predict(container(without(0)[:19]))
    model.predict(container(np.vstack([without(0), X[:1]])))


@pytest.mark.parametrize("lost", [None, np.nan, pd.NA])
def test_text(make_any, lost):
    model = make_any().fit(two("x", "y"), LABELS)
    with pytest.raises(InputWarning, match="Column 'a' is missing throughout"):
        model.predict(two(lost, lost))


def test_a_wrapper_on_an_array():
    with pytest.raises(InputWarning, match="Column 0 is missing throughout"):
        HoldoutCertifier(DecisionTreeClassifier()).fit(X, y).predict(without(0))


def test_a_column_that_no_rule_reads_may_be_lost(make_with_rules):
    model = make_with_rules(penalty=1).fit(X, y)
    assert (model.predict(without(2)) == model.predict(X)).all()


def test_a_column_that_was_mostly_missing_takes_more_rows():
    gappy = np.where(np.arange(400)[:, None] % 10, without(0), X)
    model = GreedyTreeISCA().fit(gappy, np.isnan(gappy[:, 0]))
    model.predict(without(0)[:20])
    with pytest.raises(InputWarning, match="missing throughout"):
        model.predict(without(0))
