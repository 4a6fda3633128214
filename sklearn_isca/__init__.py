"""scikit-learn classifiers that come with a proved limit on their true error rate."""

from ._greedy_tree import GreedyTreeISCA
from .bounds import Certificate

__version__ = "0.1.0"

__all__ = [
    "Certificate",
    "GreedyTreeISCA",
]
