"""Write the saved models of the present format: ``python -m tests.persistence.make_saved``.

Run it when ``FORMAT_VERSION`` rises, and when an estimator, a part or a record is added. A folder
stands for users' files, and is never written again. An addition needs no new format: it gets a
further folder of the same one, such as ``format3.1``, with the models that were not yet stored.
"""

import json
import pickle
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

import sklearn_isca as isca
from sklearn_isca._persistence.saving import FORMAT_VERSION

from ..bounds.certificates import CERTIFICATES

SAVED = Path(__file__).parent / "saved"
MONITOR_RESULTS = "bound_", "alarms_", "history_", "n_samples_"


def folders_of(version):
    return sorted(f for f in SAVED.iterdir() if f.name.partition(".")[0] == f"format{version}")


def draw(n_rows, seed):
    """Tables as plain columns, so that JSON can hold them, and their labels."""
    rng = np.random.default_rng(seed)
    east, north = rng.uniform(-1, 1, (2, n_rows)).round(3)
    kind, flag = rng.choice(list("abcd"), n_rows), rng.random(n_rows) < 0.5
    y = np.where(np.isin(kind, ["a", "c"]) & flag, "z", np.where(east + north / 2 > 0, "x", "y"))
    numbers = {"east": east.tolist(), "north": north.tolist()}
    mixed = {**numbers, "kind": kind.tolist(), "flag": flag.tolist()}
    for name, step in ("north", 11), ("kind", 13):
        mixed[name] = [None if row % step == 0 else v for row, v in enumerate(mixed[name])]
    codes = rng.integers(0, 300, n_rows)
    return {
        "mixed": (mixed, y),
        "numbers": (numbers, east**2 + north**2 < 0.6),
        "two classes": (mixed, y != "y"),
        "wide": ({"east": east.tolist(), "code": [f"c{k}" for k in codes]}, (east > 0) * 2 - 1),
        "constant": (numbers, np.full(n_rows, 7)),
    }


def fit_models():
    """For each name, the table and the fitted model. Wrappers hold our own estimators, since
    scikit-learn's do not promise to load in another of its releases.
    """
    stump = isca.GreedyTreeISCA(max_depth=2)
    models = {
        "greedy": ("mixed", isca.GreedyTreeISCA(class_weight={"x": 1, "y": 1.5, "z": 2})),
        "partial": ("numbers", isca.GreedyTreeISCA(bound="partial", criterion="error", max_bins=8)),
        "histogram": ("mixed", isca.ProjectionHistogramISCA(max_bits=4)),
        "dyadic": ("mixed", isca.DyadicDecisionTreeClassifier(max_depth=3, bound="adaptive")),
        "polynomial": ("numbers", isca.DyadicDecisionTreeClassifier(leaf_degree=2, max_depth=1)),
        "perceptron": ("mixed", isca.BoundedPerceptron()),
        "neighbor": ("mixed", isca.BoundedNearestNeighbor(max_prototypes=25)),
        "sparse": ("wide", isca.BoundedNearestNeighbor(max_prototypes=9, reference_size=0.9)),
        "holdout": ("mixed", isca.HoldoutCertifier(stump)),
        "one class": ("constant", isca.HoldoutCertifier(stump)),
        "corrected": ("numbers", isca.SearchCorrectClassifier(stump, max_updates=3)),
        "sums": ("mixed", isca.GreedyTreeISCA(max_terms=2, refine_proba=True)),
        "grouped": ("mixed", isca.GreedyTreeISCA(bound="holdout")),
        "card": ("two classes", isca.ScorecardISCA(pos_label=False, cost_matrix=[[0, 3], [1, 0]])),
        "full card": (
            "two classes",
            isca.ScorecardISCA(bound="full", max_conditions=2, scale=(600, 50, 20)),
        ),
        "threshold": ("numbers", isca.CertifiedThresholdClassifier(stump, target=0.8)),
        "selective": ("mixed", isca.SelectiveClassifier(stump, max_error=0.3)),
    }
    for name, (table, model) in models.items():
        columns, y = draw(1500 if table == "wide" else 500, seed=0)[table]
        groups = np.arange(len(y)) // 2 if name == "grouped" else None
        model.fit(pd.DataFrame(columns), y, groups=groups)
    return models


def watch(model):
    """Monitors of a model of the mixed table."""
    columns, y = draw(300, seed=2)["mixed"]
    X, groups = pd.DataFrame(columns), np.arange(300) // 2
    stated = isca.ErrorMonitor(model, limits={"cost": 0.5}, cost_matrix=1 - np.eye(3))
    return {
        "stated": stated.update(X).update(X, y[::-1]),
        "grouped": isca.ErrorMonitor(model).update(X, y, groups).update(X, groups=groups),
    }


def main():
    import skops.io

    tables = {name: columns for name, (columns, _) in draw(40, seed=1).items()}
    tables["mixed"]["kind"][1] = "new"
    stored = {"models": {}, "certificates": CERTIFICATES, "scorer": isca.bound_scorer(0.1)}
    expected = {
        "tables": tables,
        "models": {},
        "certificates": {name: c.to_dict() for name, c in CERTIFICATES.items()},
    }
    earlier = [json.loads((f / "expected.json").read_text()) for f in folders_of(FORMAT_VERSION)]
    for name, (table, model) in fit_models().items():
        if any(name in batch["models"] for batch in earlier):
            continue
        X = pd.DataFrame(tables[table])
        methods = [
            m for m in ("predict", "predict_proba", "decision_function") if hasattr(model, m)
        ]
        stored["models"][name] = model
        expected["models"][name] = {
            "table": table,
            "certificate": model.certificate_.to_dict(),
            "outputs": {method: getattr(model, method)(X).tolist() for method in methods},
        }
    stored["monitors"], expected["monitors"] = {}, {}
    for name, monitor in ({} if earlier else watch(stored["models"]["greedy"])).items():
        stored["monitors"][name] = monitor
        expected["monitors"][name] = {key: getattr(monitor, key) for key in MONITOR_RESULTS}
    folder = SAVED / (f"format{FORMAT_VERSION}" + f".{len(earlier)}" * bool(earlier))
    folder.mkdir()
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    (folder / "models.pickle").write_bytes(pickle.dumps(stored, protocol=4))
    joblib.dump(stored, folder / "models.joblib", compress=9)
    skops.io.dump(stored, folder / "models.skops", compression=zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
