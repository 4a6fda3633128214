"""How soon a monitor sounds once the model's main column is nulled, and how often without cause.

The model is fitted on half of a table. Batches are drawn from the other half, with replacement.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from tables import load_tables, parser, seeded

import sklearn_isca as isca

MODELS = {
    "tree": isca.GreedyTreeISCA(),
    "weighted tree": isca.GreedyTreeISCA(class_weight="balanced"),
    "scorecard": isca.ScorecardISCA(),
    "boosting": HistGradientBoostingClassifier(max_iter=40),
}
BATCH_ROWS, CALM_BEFORE, MOST_AFTER, CALM_BATCHES = 800, 5, 24, 100


class Remembered:
    """A classifier without a certificate, which is handed the numbers of rows."""

    def __init__(self, model, X):
        self.classes_, self.answers = model.classes_, model.predict(X)

    def predict(self, rows):
        return self.answers[rows[:, 0]]


def nulled(X, column):
    return X.assign(**{column: X[column].mask(np.ones(len(X), bool))})


def run(model, X, y, n_calm, n_after, has_labels, rng):
    """The number of the batch with the first alarm, if any. ``X`` has the calm rows first."""
    if hasattr(model, "certificate_"):
        monitor, take = isca.ErrorMonitor(model), lambda rows: X.iloc[rows]
    else:
        known = Remembered(model, X)
        recall = np.mean(known.answers[: len(y)][y == model.classes_[1]] == model.classes_[1])
        monitor = isca.ErrorMonitor(known, limits={"recall": recall - 0.05})
        take = np.vstack
    for batch in range(n_calm + n_after):
        rows = rng.integers(len(y), size=BATCH_ROWS)
        for labels in {"with": [y[rows]], "without": [None], "both": [None, y[rows]]}[has_labels]:
            monitor.update(take(rows + len(y) * (batch >= n_calm)), labels)
        if monitor.alarms_:
            return batch + 1
    return np.inf


def measure(model, X, y, seed, n_calm_runs):
    X, X_new, y, y_new = train_test_split(X, y.to_numpy(), test_size=0.5, random_state=seed)
    model, rng = seeded(model, seed).fit(X, y), np.random.default_rng(seed)
    said = model.predict(X_new[:4000])
    column = max(X, key=lambda c: np.mean(model.predict(nulled(X_new[:4000], c)) != said))
    both = pd.concat([X_new, nulled(X_new, column)])
    is_found = model.predict(both).reshape(2, -1)[:, y_new == model.classes_[1]]
    recalls = (is_found == model.classes_[1]).mean(axis=1).round(2)
    after = {
        f"batches {labels} labels": run(model, both, y_new, CALM_BEFORE, MOST_AFTER, labels, rng)
        - CALM_BEFORE
        for labels in ("with", "without")
    }
    calm = [run(model, both, y_new, CALM_BATCHES, 0, "both", rng) for _ in range(n_calm_runs)]
    figures = {"column": column, "recall": recalls[0], "then": recalls[1], **after}
    return {**figures, "false alarms": f"{np.isfinite(calm).sum()} of {n_calm_runs}"}


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--calm-runs", type=int, default=2, help="for each model and seed")
    arguments = options.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of the missing column
    for table, (X, y) in load_tables(arguments.data, arguments.tables, arguments.half).items():
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        results = {
            (table, name, seed): measure(model, X, y, seed, arguments.calm_runs)
            for name, model in MODELS.items()
            for seed in arguments.seeds
        }
        print(pd.DataFrame(results).T.to_string())
