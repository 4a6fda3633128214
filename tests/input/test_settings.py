"""Bad parameters, stated limits, progress and interruption."""

import _thread
import builtins
import signal
import threading

import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

from sklearn_isca import GreedyTreeISCA
from sklearn_isca._limits import MAX_CLASSES, MAX_COLUMNS

from .samples import LABELS, blobs, column


@pytest.mark.parametrize("delta", [0, 1, np.nan, "0.05", -0.1, None, True])
def test_bad_delta(make_default, delta):
    with pytest.raises(ValueError, match=r"'delta'.*between 0 and 1"):
        make_default(delta=delta).fit(*blobs())


@pytest.mark.parametrize("penalty", [-1, np.nan, np.inf, "high"])
def test_bad_penalty(make_on_tables, penalty):
    with pytest.raises(ValueError, match=r"'penalty'.*at least 0"):
        make_on_tables(penalty=penalty).fit(*blobs())


def test_every_parameter_is_checked(make_default):
    for name in make_default().get_params(deep=False):
        with pytest.raises(ValueError, match=name):
            make_default().set_params(**{name: object()}).fit(*blobs())


@pytest.mark.parametrize("delta", [1e-300, 0.999, np.float32(0.05)])
def test_extreme_delta(make, delta):
    assert make(delta=delta).fit(*blobs()).certificate_.verify()


@pytest.mark.parametrize("penalty", [0, 1, 1e300])
def test_extreme_penalty(make_on_tables, penalty):
    assert make_on_tables(penalty=penalty).fit(*blobs()).certificate_.verify()


def test_more_reference_rows_than_rows(make_on_tables):
    with pytest.raises(ValueError, match=r"reference_size=400.*n_samples=400"):
        make_on_tables(reference_size=400).fit(*blobs())


def test_a_failed_fit_leaves_the_estimator_as_it_was(make_default):
    (X, y), model = blobs(), make_default()
    with pytest.raises(ValueError, match="continuous"):
        model.fit(X, X[:, 0])
    with pytest.raises(NotFittedError):
        model.predict(X)

    predicted, certificate = model.fit(X, y).predict(X), model.certificate_
    with pytest.raises(ValueError, match="continuous"):
        model.fit(X[:, :2], X[:, 0])
    assert model.certificate_ is certificate
    assert (model.predict(X) == predicted).all()


def test_too_many_classes(make_default):
    y = np.arange(MAX_CLASSES + 1)
    with pytest.raises(ValueError, match=f"classes.*limit is {MAX_CLASSES:,}"):
        make_default().fit(y[:, None], y)


def test_too_many_columns(make_on_tables):
    with pytest.raises(ValueError, match=f"columns, and the limit is {MAX_COLUMNS:,}"):
        make_on_tables().fit(sparse.csr_array((2, MAX_COLUMNS + 1)), [0, 1])


def test_progress_is_shown_only_on_request(make_on_tables, capsys):
    make_on_tables().fit(*blobs())
    assert capsys.readouterr().out == ""
    model = make_on_tables(verbose=1).fit(*blobs())
    assert type(model).__name__ in capsys.readouterr().out


def test_an_interrupt_in_the_search_leaves_no_model(make_on_tables, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    model = make_on_tables(verbose=1)
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "print", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.fit(*blobs())
    assert not [name for name in vars(model) if name.endswith("_")]


def test_an_interrupt_inside_a_kernel_is_a_keyboard_interrupt(request):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    rng = np.random.default_rng(0)
    X, y = rng.random((2000, 60)), rng.integers(20, size=2000)
    GreedyTreeISCA(max_depth=1).fit(X, y)  # compiles

    def fit_until_interrupted(timer):
        timer.start()
        while True:
            GreedyTreeISCA(lookahead=2).fit(X, y)

    for _ in range(10):  # most of the time goes to kernels that return arrays
        timer = threading.Timer(0.1, _thread.interrupt_main)
        try:
            with pytest.raises(KeyboardInterrupt):
                fit_until_interrupted(timer)
        finally:
            timer.cancel()


def test_without_reference_rows_categories_are_used_or_warned_of(make, recwarn):
    model, X = make(), column("a", "b")
    if "reference_size" in model.get_params():
        model.set_params(reference_size=0)
    is_used = model.fit(X, LABELS).score(X, LABELS) == 1
    warned = [w.filename for w in recwarn if "columns of categories" in str(w.message)]
    assert warned == ([] if is_used else [__file__])
