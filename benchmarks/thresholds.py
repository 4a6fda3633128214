"""What a certified threshold leaves of the other rate, beside MAPIE on the same rows and scores."""

import warnings

import numpy as np
import pandas as pd
from mapie.risk_control import BinaryClassificationController
from scipy import stats
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import load_tables, parser, seeded, splits

from sklearn_isca import CertifiedThresholdClassifier, SelectiveClassifier
from sklearn_isca._fits.record import record_of

TARGET, DELTA = 0.95, 0.05
FINE_GRID = np.geomspace(1e-5, 0.99, 500)  # MAPIE's own grid has no threshold in (0, 0.01)


def held_out(model, X, y):
    counted = record_of(model).counted_rows(X, y).split.counted
    return X[counted], y[counted]


def order_statistic(scores):
    misses = int(stats.binom.ppf(DELTA, len(scores), 1 - TARGET)) - 1
    return np.sort(scores)[misses] if misses >= 0 else None


def mapie_threshold(scores, labels, risk, **options):
    """The threshold that MAPIE certifies, or ``None``."""
    controller = BinaryClassificationController(
        lambda s: np.column_stack([1 - s, s]), risk, TARGET, 1 - DELTA, **options
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it warns where it finds none
        return controller.calibrate(scores, labels.astype(int)).best_predict_param


def at_recall(seed, X, X_test, y, y_test):
    inner = make_pipeline(StandardScaler(), LogisticRegression())
    model = CertifiedThresholdClassifier(inner, target=TARGET, delta=DELTA, random_state=seed)
    model.fit(X, y)
    X_held, y_held = held_out(model, X, y)
    scores, test_scores = (model.estimator_.predict_proba(part)[:, 1] for part in (X_held, X_test))
    is_positive, is_test_positive = y_held == model.classes_[1], y_test == model.classes_[1]
    in_order = {"list_predict_params": FINE_GRID, "fwer_method": "fixed_sequence"}
    thresholds = {
        "ours": model.threshold_,
        "order statistic": order_statistic(scores[is_positive]),
        "MAPIE": mapie_threshold(scores, is_positive, "recall"),
        "MAPIE in order": mapie_threshold(scores, is_positive, "recall", **in_order),
    }
    run = {}
    for name, threshold in thresholds.items():
        flagged = test_scores >= (threshold or 0)
        run[name, "specificity"] = 1 - flagged[~is_test_positive].mean()
        run[name, "recall"] = flagged[is_test_positive].mean()
    return run


def at_error(seed, X, X_test, y, y_test):
    model = SelectiveClassifier(HistGradientBoostingClassifier(), max_error=1 - TARGET, delta=DELTA)
    model = seeded(model, seed).fit(X, y)
    X_held, y_held = held_out(model, X, y)
    sure, test_sure = (model.predict_proba(part).max(axis=1) for part in (X_held, X_test))
    # The accuracy of the accepted rows is the precision of "accept" for the label "right".
    is_right = model.predict(X_held) == y_held
    in_order = {"list_predict_params": np.linspace(0.5, 0.99, 500), "fwer_method": "fixed_sequence"}
    thresholds = {
        "ours": model.threshold_,
        "MAPIE": mapie_threshold(sure, is_right, "precision"),
        "MAPIE in order": mapie_threshold(sure, is_right, "precision", **in_order),
    }
    run, wrong = (
        {("ours", "coverage_bound_"): model.coverage_bound_},
        model.predict(X_test) != y_test,
    )
    for name, threshold in thresholds.items():
        accepted = test_sure >= (np.inf if threshold is None else threshold)
        run[name, "accepted"] = accepted.mean()
        run[name, "error"] = wrong[accepted].mean() if accepted.any() else np.nan
    return run


def main():
    arguments = parser(__doc__)
    arguments.add_argument("task", choices=["recall", "selective"])
    options = arguments.parse_args()
    task = at_recall if options.task == "recall" else at_error
    for name, (X, y) in load_tables(options.data, options.tables, options.half).items():
        if options.task == "recall" and y.nunique() != 2:
            continue
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        parts = zip(options.seeds, splits(X, y, options.seeds), strict=False)
        runs = pd.DataFrame([task(seed, *split) for seed, split in parts]).mean()
        runs.index = pd.MultiIndex.from_tuples(runs.index)
        print(name, runs.unstack().round(4).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
