"""The projection histogram: a decision table."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from .. import _parameters as rules
from .._arrays import Floats
from .._description.describing import list_rules
from .._description.structure import bit_importances
from .._description.table_rules import table_text
from .._kernels.impurity import CRITERIA
from .._learners.table.partial import search_partial_table
from .._learners.table.prior import TablePrior
from .._learners.table.search import search_table, shortlist_tables
from .._learners.training import Candidate, TrainingData
from .._models.decision_table import MAX_BITS, DecisionTable
from .._published.greedy import published_histogram_bound
from .base import Plan, RuleClassifier


class ProjectionHistogramISCA(RuleClassifier):
    """A decision table that comes with a limit on its true error rate.

    It asks every row the same few yes-or-no questions, its *bits*, and has a label for each
    pattern of answers, or *cell*. Bits are chosen one at a time, among cuts of the numeric columns
    and sets of categories. Cells without training rows share one label, which the bound covers.

    Parameters
    ----------
    delta : float, default=0.05
        The probability that the bound is wrong.
    penalty : float, default=0.3
        How much complexity counts against errors when the table is chosen. 1 seeks the lowest
        bound, and 0 the closest fit. It is free to tune on the same rows.
    bound : {"auto", "full", "partial", "holdout"}, default="auto"
        The theorem that certifies the table. ``"full"`` pays for the table's description.
        ``"partial"`` pays only for the plausible rivals of each bit; it needs
        ``criterion="error"`` and no ``class_weight``, and predicts only classes that the reference
        rows have. ``"holdout"`` searches on some rows and tests on the rest. ``"auto"`` always
        means ``"full"``, although a hold-out often gives the lowest bound.
    criterion : {"entropy", "gini", "error"}, default="entropy"
        The impurity that each bit reduces. ``"error"`` is Gat's algorithm: the bit with the fewest
        errors, and the majority label in every cell. Under the other two, the search also tries
        pairs of bits, later bits may displace earlier ones, and a cell with a slight majority may
        keep the label that the reference rows suggest.
    max_bits : int, optional
        The most bits, up to 62. By default the search ends once three more have not helped.
    max_bins : int, default=255
        The most bins of a numeric column.
    categorical_features : list of str, int or bool, optional
        Columns that are categories although they hold numbers. Strings and ``category``
        columns always are.
    class_weight : dict or "balanced", optional
        Weights of the classes in the search. The bound is on the unweighted error rate.
    reference_size : "auto", int or float, default="auto"
        How many rows, or what share, supply the possible bits and the prior. The bound does not
        count them. ``"auto"`` is a tenth (more below 1,000 rows), and at most 20,000 rows. With
        many classes or cells a larger share, such as 0.3, lowers the bound.
        With 0, each numeric column has the one bit ``x <= 0.5``, which suits 0/1 data.
    holdout_size : "auto", int or float, default="auto"
        How many rows, or what share, ``bound="holdout"`` keeps from the search.
    inequality : {"binomial", "hoeffding"}, default="binomial"
        The exact binomial tail, or Hoeffding's looser one. With ``bound="partial"`` it picks how
        rivals are compared instead: on the rows where they disagree, or by Gat's wider margin.
    random_state : int, RandomState or None, default=0
        Draws the reference rows.
    verbose : int, default=0
        Prints progress if positive.

    Attributes
    ----------
    generalization_bound_ : float
        With probability at least ``1 - delta``, the true error rate of ``predict`` is at most this.
    certificate_ : Certificate
        The claim, its assumptions and its ledger.
    class_bounds_ : ndarray of shape (n_classes,) or None
        A limit on each class's miss rate. ``None`` with ``bound="partial"``.
    classes_ : ndarray of shape (n_classes,)
        The labels in ``y``, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if ``X`` had string names.

    References
    ----------
    Y. Gat, "Generalization bounds for incremental search classification algorithms",
    Technical Report 575, Department of Statistics, UC Berkeley, 2000, section 6.

    Examples
    --------
    >>> from sklearn_isca import ProjectionHistogramISCA
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]] * 50, ["off", "on", "on", "off"] * 50
    >>> table = ProjectionHistogramISCA(reference_size=0).fit(X, y)
    >>> print(table.export_text())  # doctest: +ELLIPSIS
    b1: x[0] <= 0.5
    b2: x[1] <= 0.5
    <BLANKLINE>
    b1   b2   class  training rows
    yes  yes  off    50 of 50 rows; rule 1: error at most 0.2...
    yes  no   on     50 of 50 rows; rule 2: error at most 0.2...
    no   yes  on     50 of 50 rows; rule 3: error at most 0.2...
    no   no   off    50 of 50 rows; rule 4: error at most 0.2...
    ...
    """

    _rules: ClassVar[dict[str, rules.Constraint]] = {
        **RuleClassifier._rules,
        "bound": rules.one_of("auto", "full", "partial", "holdout"),
        "criterion": rules.one_of(*CRITERIA),
        "max_bits": rules.integer(0, MAX_BITS) | rules.NONE,
        "max_bins": rules.MAX_BINS,
        "categorical_features": rules.CATEGORICAL_FEATURES,
        "class_weight": rules.CLASS_WEIGHT,
    }

    _model_: DecisionTable

    _bins_every_value = True

    def __init__(
        self,
        *,
        delta: float = 0.05,
        penalty: float = 0.3,
        bound: str = "auto",
        criterion: str = "entropy",
        max_bits: int | None = None,
        max_bins: int = 255,
        categorical_features: Any = None,
        class_weight: Any = None,
        reference_size: str | float = "auto",
        holdout_size: str | float = "auto",
        inequality: str = "binomial",
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.delta = delta
        self.penalty = penalty
        self.bound = bound
        self.criterion = criterion
        self.max_bits = max_bits
        self.max_bins = max_bins
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.reference_size = reference_size
        self.holdout_size = holdout_size
        self.inequality = inequality
        self.random_state = random_state
        self.verbose = verbose

    def _search(self, training: TrainingData) -> Candidate:
        if self.bound == "partial" and (self.criterion != "error" or self.class_weight is not None):
            raise ValueError(
                "bound='partial' needs criterion='error' and class_weight=None, because its "
                "theorem holds only if each step takes the fewest errors on the counted rows; got "
                f"criterion={self.criterion!r} and class_weight={self.class_weight!r:.200}."
            )
        self._warn_without_reference(training)
        stop: dict[str, Any] = {"penalty": float(self.penalty), "max_bits": self.max_bits}
        if self.bound == "partial":
            return search_partial_table(training, **stop)
        prior = TablePrior(training.book)
        table = search_table(training, prior, criterion=self.criterion, **stop)
        return self._price(prior, table, training)

    def _reprice(self, model: DecisionTable, training: TrainingData) -> Candidate:
        return self._price(TablePrior(training.book), model, training)

    def _price(self, prior: TablePrior, table: DecisionTable, training: TrainingData) -> Candidate:
        has_bands = training.book.n_rows > 0
        return training.name_new_classes(table, prior.ledger(table), survives_rescaling=has_bands)

    def _shortlist(self, training: TrainingData) -> Sequence[Candidate]:
        tables = shortlist_tables(training, criterion=self.criterion, max_bits=self.max_bits)
        return [Candidate(table, survives_rescaling=True) for table in tables]

    def _plan(self) -> Plan:
        if self.bound == "partial":
            return Plan(free={"max_bits"})
        return Plan(free={"max_bits", "criterion", "class_weight"}, covers_any_search=True)

    def _published_bound(self, X: Any, y: Any, procedure: str, **constants: Any) -> float:
        return published_histogram_bound(X, y, procedure, self.delta, self.max_bits, constants)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """Mark the bits that each row answers with yes. Every row is asked all of them.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        sparse matrix of shape (n_samples, n_bits)
            In CSR format, with the bits in the order of :meth:`export_text`.
        """
        table = self._read(X)
        return sparse.csr_matrix(self._model_.answers_of(table), dtype=np.int64)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the fall in Gini impurity, taking the bits in turn.

        Returns
        -------
        ndarray of shape (n_features,)
            They sum to 1, or are all 0 if no bit lowers the impurity.
        """
        check_is_fitted(self)
        return bit_importances(self._model_)

    def export_text(self) -> str:
        """Write the bits, and the table of their answers.

        Returns
        -------
        str
            A line for each cell with training rows, with how many of them have its class, a
            limit on its true error rate, and its number. A last line of stars stands for every
            other cell.
        """
        return table_text(list_rules(self._record()))
