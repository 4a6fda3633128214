"""What every estimator of the package does around its own ``_fit``."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ..._arrays import Array, Bools, Ints
from ..._parameters import FRACTION, SEED, Rule
from ..._persistence.saving import SavingMixin
from ...bounds import STANDARD_ASSUMPTIONS, Certificate, ClassTally, DoubtfulRows, Record, certify

_SECONDS_BETWEEN_REPORTS = 1.0
_BLOCK = 2**18


class CertifiedClassifier(SavingMixin, ClassifierMixin, BaseEstimator):
    """Subclasses list their parameters' rules, and set ``classes_`` and ``certificate_``."""

    _rules: ClassVar[dict[str, Rule]] = {"delta": FRACTION, "random_state": SEED}

    delta: float
    random_state: Any
    classes_: Array
    certificate_: Certificate

    def fit(self, X: Any, y: Any) -> Self:
        """Learn a classifier, and certify it.

        There is no ``sample_weight``, because repeated rows would shrink the bound falsely.
        If the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Independent draws from the population that will be predicted.
        y : array-like of shape (n_samples,)
            Their class labels.

        Returns
        -------
        self
            The fitted estimator.
        """
        for name, rule in self._rules.items():
            rule.check(name, getattr(self, name))
        before = dict(vars(self))
        try:
            for name in [name for name in before if name.endswith("_") and name[:2] != "__"]:
                delattr(self, name)
            self._fit(X, y)
            self.generalization_bound_ = self.certificate_.bound
            by_class = self.certificate_.class_bounds
            self.class_bounds_ = None if by_class is None else np.array(by_class)
        except BaseException as error:
            self.__dict__ = before
            # A Ctrl-C that comes while a kernel returns arrays is wrapped in SystemErrors.
            cause: BaseException | None = error
            while isinstance(cause, SystemError):
                cause = cause.__cause__
            if cause is not None and cause is not error:
                raise cause from None
            raise
        return self

    def _fit(self, X: Any, y: Any) -> None:
        """Set the fitted attributes. Their names end in ``_``, private ones too."""
        raise NotImplementedError

    def _free_parameters(self) -> set[str]:
        """Those that leave the counted rows, the candidates and their weights as they are."""
        return {"penalty", "verbose", "n_jobs"}

    def _certify(
        self,
        ledger: Iterable[Record],
        labels: Ints,
        wrong: Bools,
        counted: Bools,
        *,
        doubtful: Bools | None = None,
        named_rows: Sequence[int] = (),
        assumptions: Sequence[str] = STANDARD_ASSUMPTIONS,
    ) -> Certificate:
        """Count the errors and call the engine. ``labels`` are places in ``classes_``."""
        ledger = list(ledger)
        missed = wrong & counted
        n_errors = int(np.count_nonzero(missed))
        if doubtful is not None:
            missed |= doubtful & counted
            if n_doubtful := int(np.count_nonzero(missed)) - n_errors:
                ledger.append(DoubtfulRows("rows within rounding of a cut", n_doubtful))
        # Each row falls in one of its class's three states: not tallied, right, missed.
        states = counted.astype(np.int8) + missed
        states[list(named_rows)] = 0
        tallies = np.zeros(3 * len(self.classes_), dtype=np.int64)
        for start in range(0, len(labels), _BLOCK):
            rows = slice(start, start + _BLOCK)
            tallies += np.bincount(labels[rows] * 3 + states[rows], minlength=len(tallies))
        return certify(
            ledger,
            n_samples=int(np.count_nonzero(counted)),
            n_errors=n_errors,
            delta=self.delta,
            inequality=getattr(self, "inequality", "binomial"),
            class_tallies=[
                ClassTally(str(label)[:1000], right + misses, misses)
                for label, (_, right, misses) in zip(
                    self.classes_, tallies.reshape(-1, 3).tolist(), strict=True
                )
            ],
            assumptions=assumptions,
        )

    def _reporter(self) -> Callable[[str], None]:
        """Prints progress under ``verbose``: at most a line a second at level 1."""
        verbose, start = getattr(self, "verbose", 0), time.monotonic()
        last = -np.inf

        def report(message: str) -> None:
            nonlocal last
            if verbose and (verbose > 1 or time.monotonic() - last > _SECONDS_BETWEEN_REPORTS):
                last = time.monotonic()
                print(f"[{type(self).__name__}, {last - start:.1f} s] {message}", flush=True)

        return report
