"""scikit-learn classifiers that come with a proved limit on their true error rate."""

from ._audit.metric_bounds import MetricBounds
from ._audit.metrics import audit, bound_metrics
from ._audit.monitor import ErrorMonitor
from ._compose.certifying import _BoundScorer, bound_scorer, get_certificate
from ._estimators.certified_threshold import CertifiedThresholdClassifier
from ._estimators.dyadic_tree import DyadicDecisionTreeClassifier
from ._estimators.greedy_tree import GreedyTreeISCA
from ._estimators.holdout_certifier import HoldoutCertifier
from ._estimators.logged import LoggedClassifier
from ._estimators.nearest_neighbor import BoundedNearestNeighbor
from ._estimators.perceptron import BoundedPerceptron
from ._estimators.projection_histogram import ProjectionHistogramISCA
from ._estimators.scorecard import ScorecardISCA
from ._estimators.search_correct import SearchCorrectClassifier
from ._estimators.selective import SelectiveClassifier
from ._evidence.checking import check_certificate
from ._input.input_warning import InputWarning
from ._render.bound_curve_display import BoundCurveDisplay
from ._render.ledger_display import LedgerDisplay
from ._render.partition_display import PartitionDisplay
from ._report import write_report
from ._studies.comparison import compare_with_cart
from ._studies.planning import rows_needed
from ._studies.published_bound import published_bound
from .bounds import Certificate

__version__ = "0.3.0"

__all__ = [
    "BoundCurveDisplay",
    "BoundedNearestNeighbor",
    "BoundedPerceptron",
    "Certificate",
    "CertifiedThresholdClassifier",
    "DyadicDecisionTreeClassifier",
    "ErrorMonitor",
    "GreedyTreeISCA",
    "HoldoutCertifier",
    "InputWarning",
    "LedgerDisplay",
    "LoggedClassifier",
    "MetricBounds",
    "PartitionDisplay",
    "ProjectionHistogramISCA",
    "ScorecardISCA",
    "SearchCorrectClassifier",
    "SelectiveClassifier",
    "audit",
    "bound_metrics",
    "bound_scorer",
    "check_certificate",
    "compare_with_cart",
    "get_certificate",
    "published_bound",
    "rows_needed",
    "write_report",
]

# Pickles name a class by its module. This one stays where it is when the private ones move.
for _stored in (*map(globals().get, __all__), _BoundScorer):
    if isinstance(_stored, type):
        _stored.__module__ = __name__
