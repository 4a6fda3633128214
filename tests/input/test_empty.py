"""No rows at all, as in an empty partition."""

import numpy as np
import pytest

pd = pytest.importorskip("pandas")


def test_no_rows_get_an_empty_answer(make_any, data):
    X = pd.DataFrame(data[0][:, :2].round(), columns=["a", "b"])
    X["town"] = np.where(data[0][:, 0] > 5, "Ely", "Rye")
    model = make_any().fit(X, np.array(["no", "yes"])[data[1]])
    for name in "predict", "predict_proba", "decision_function", "apply", "accepts":
        if method := getattr(model, name, None):
            empty, one = method(X[:0]), method(X[:1])
            assert (empty.shape, empty.dtype.kind) == ((0, *one.shape[1:]), one.dtype.kind)
