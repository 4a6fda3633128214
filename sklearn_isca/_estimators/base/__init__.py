"""The fit template: validate, set reference rows aside, search, certify."""

from .certified import CertifiedClassifier
from .rule_classifier import RuleClassifier
from .table_classifier import Plan, TableClassifier
from .tree_classifier import TreeClassifier

__all__ = ["CertifiedClassifier", "Plan", "RuleClassifier", "TableClassifier", "TreeClassifier"]
