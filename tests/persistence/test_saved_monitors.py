"""``saved/monitors2`` holds monitors as release 0.1.0 stored them, and is never written again.

Each watches a tree of ``rows(2000, 0.1, 0)`` at ``delta=0.1``. "calm" has had the batches
``rows(200, 0.1, seed)`` for the seeds 1 to 3, "refuted" two bad ones more, and "rising" two that
nearly sounded its alarm. "grouped" has had a hundred patients.
"""

import json
import pickle

import joblib
import pytest

from sklearn_isca import ErrorMonitor, GreedyTreeISCA, InputWarning
from sklearn_isca.bounds._internal import unspent

from ..audit.test_monitor import rows
from .make_saved import SAVED

FOLDER = SAVED / "monitors2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
PUBLIC = ["sklearn_isca.ErrorMonitor", "sklearn_isca.GreedyTreeISCA"]


def load(suffix="pickle"):
    path = FOLDER / f"monitors.{suffix}"
    if suffix == "skops":
        trusted = [*PUBLIC, "sklearn_isca.Certificate", "collections.Counter"]
        return pytest.importorskip("skops.io").load(path, trusted=trusted)
    return joblib.load(path) if suffix == "joblib" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("suffix", ["pickle", "joblib", "skops"])
def test_stored_monitors_open_whole(suffix):
    monitors = pickle.loads(pickle.dumps(load(suffix)))
    for name, then in EXPECTED.items():
        assert {key: getattr(monitors[name], key) for key in then} == pytest.approx(then)
    assert monitors["refuted"].alarms_ == {"certified error": 4}
    with pytest.warns(InputWarning, match="repeats an earlier one"):
        assert monitors["calm"].update(*rows(200, 0.1, 2)).n_samples_ == 600
    with pytest.warns(InputWarning, match="1 of these 2 groups"):
        monitors["grouped"].update(*rows(2, 0.1, 2), groups=["patient 99", "patient 100"])
    assert b"patient" not in pickle.dumps(monitors["grouped"])


def test_a_stored_monitor_keeps_its_evidence_and_its_level():
    monitors, batch = load(), rows(100, 0.18, 12)
    assert monitors["rising"].update(*batch).alarms_ == {"certified error": 6}
    assert not monitors["calm"].update(*batch).alarms_
    error, *others = load()["calm"].update(rows(500, 0, 1)[0])._bets
    on_shares = sum(bet.delta for bet in others if bet.alarm == "drift")
    kept = error.delta * unspent(3) + sum(bet.delta for bet in others) + on_shares
    assert kept == pytest.approx(0.1 * unspent(3))


def test_a_new_file_names_no_private_module_and_no_group():
    skops = pytest.importorskip("skops.io")
    monitor = ErrorMonitor(GreedyTreeISCA().fit(*rows(2000, 0.1, 0)), limits={"recall": 0.8})
    X, y = rows(300, 0.1, 1)
    names = [f"patient {row // 3}" for row in range(300)]
    twin = ErrorMonitor(monitor.model).update(X, y, names)
    monitor.update(X, groups=names)
    assert not any(word in pickle.dumps(monitor) for word in (b"sklearn_isca._", b"patient"))
    loaded = skops.loads(skops.dumps(monitor), trusted=PUBLIC)
    for own in monitor, loaded:
        own.update(X, y, names).update(*rows(300, 0.5, 2), groups=range(300))
    assert (loaded.history_, loaded.alarms_) == (monitor.history_, monitor.alarms_)
    assert not twin._seen_groups & monitor._seen_groups
