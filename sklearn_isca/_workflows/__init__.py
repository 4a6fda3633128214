"""Certificates for whole pipelines and searches, and the comparison with CART."""

from .comparison import compare_with_cart
from .walk import bound_scorer, get_certificate

__all__ = ["bound_scorer", "compare_with_cart", "get_certificate"]
