"""The share of fit and predict that goes to the input checks, and the tables that they warn of."""

import time
import warnings
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from tables import load_tables, parser, speed_problem

from sklearn_isca import BoundedPerceptron, GreedyTreeISCA, HoldoutCertifier, InputWarning
from sklearn_isca._estimators.base import table_classifier, wrapper
from sklearn_isca._input.schema import Schema

CHECKS = [
    (table_classifier, "check_training"),
    (wrapper, "check_wrapped_training"),
    (Schema, "conform"),
    (Schema, "check_wrapped"),
]


@contextmanager
def timing(owner, name, spent):
    check = getattr(owner, name)

    def timed(*arguments, **options):
        before, start = time.process_time(), time.process_time()
        result = check(*arguments, **options)
        spent.append(time.process_time() - start - (start - before))  # less one reading's time
        return result

    with patch.object(owner, name, timed):
        yield


def added_share(work, seconds=0.3):
    """The CPU time in the checks over that in the rest of ``work``."""
    spent = []
    with (
        timing(*CHECKS[0], spent),
        timing(*CHECKS[1], spent),
        timing(*CHECKS[2], spent),
        timing(*CHECKS[3], spent),
    ):
        start = time.process_time()
        while (total := time.process_time() - start) < seconds:
            work()
    return sum(spent) / (total - sum(spent))


def mixed_frame(X):
    """Ten numeric columns, three of text and two of dtype category."""
    frame = pd.DataFrame(X[:, :15]).add_prefix("x")
    words = np.array([f"kind {letter}" for letter in "abcdefghijkl"])
    for place in range(10, 15):
        values = words[np.clip(X[:, place] * 2 + 6, 0, 11).astype(int)]
        frame[f"x{place}"] = pd.Series(values, dtype="string" if place < 13 else "category")
    return frame


def measure(n_rows):
    array, y = speed_problem(n_rows)
    encoder = (OneHotEncoder(), make_column_selector(dtype_exclude="number"))
    on_frames = make_pipeline(
        make_column_transformer(encoder, remainder="passthrough"), RidgeClassifier()
    )
    shares = {}
    for container, X in ("array", array), ("frame", mixed_frame(array)):
        models = {
            "greedy tree": GreedyTreeISCA(max_leaf_nodes=64),
            "perceptron": BoundedPerceptron(),
            "wrapped ridge": HoldoutCertifier(RidgeClassifier() if X is array else on_frames),
        }
        for name, model in models.items():
            shares[name, container] = shares_of(model, X, y)
    print(pd.DataFrame(shares).T.to_string(float_format="{:.1%}".format))


def shares_of(model, X, y):
    row, few = X[:1], 1000
    model.fit(X[:20_000], y[:20_000]).predict(row)  # loads the compiled code
    return {
        "fit one": added_share(lambda: model.fit(row, y[:1])),
        f"fit {few}": added_share(lambda: model.fit(X[:few], y[:few])),
        "fit all": added_share(lambda: model.fit(X, y)),
        "predict one": added_share(lambda: model.predict(row)),
        "predict all": added_share(lambda: model.predict(X)),
    }


def list_warnings(tables):
    for name, (X, y) in tables.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", InputWarning)
            GreedyTreeISCA(max_depth=2).fit(X[::2], y[::2]).predict(X[1::2])
            GreedyTreeISCA(max_depth=2).fit(X, y)
        print(name, *(warning.message for warning in caught), sep="\n    ")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("task", choices=["cost", "warnings"])
    arguments.add_argument("--rows", type=int, default=1_000_000)
    options = arguments.parse_args()
    if options.task == "cost":
        measure(options.rows)
    else:
        list_warnings(load_tables(options.data, options.tables, options.half))


if __name__ == "__main__":
    main()
