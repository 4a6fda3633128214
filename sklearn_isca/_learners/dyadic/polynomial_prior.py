"""The prior over the polynomials of a leaf."""

import math

import numpy as np

from ..._models.polynomial_tree import Polynomial
from ..cell_prior import require
from .cube import Box

POLYNOMIAL_ODDS = 1 / 9  # the weight of all polynomials in a leaf, over that of all constants
MOST_VARIABLES = 32
GRIDS = 2 ** np.arange(10)  # a coefficient is an integer no larger in size than one of these


def polynomial_nats(n_variables: int, degree: int, grid: int, n_numeric: int) -> float:
    """The cost of the kind of leaf, its columns, grid and coefficients, but not of its labels."""
    columns = math.log(min(n_numeric, MOST_VARIABLES) * math.comb(n_numeric, n_variables))
    n_terms = math.comb(n_variables + degree, degree)
    return columns + math.log(len(GRIDS) / POLYNOMIAL_ODDS) + n_terms * math.log(2 * grid + 1)


def price_polynomial(polynomial: Polynomial, box: Box, degree: int, n_numeric: int) -> float:
    """As ``polynomial_nats``, for a finished polynomial in a cell with this box."""
    require(polynomial.degree == degree > 0, "a polynomial's degree is not leaf_degree")
    used = np.isin(box.columns, polynomial.columns)
    frame = polynomial.columns, polynomial.centres, polynomial.radii
    require(
        0 < used.sum() <= MOST_VARIABLES
        and all(np.array_equal(own, ends[used]) for own, ends in zip(frame, box, strict=True)),
        "a polynomial's columns are not scaled to its cell",
    )
    coefficients = polynomial.coefficients
    is_on_grid = np.isin(coefficients, np.arange(-GRIDS[-1], GRIDS[-1] + 1)).all()
    require(is_on_grid, f"a polynomial's coefficient is not an integer up to {GRIDS[-1]}")
    grid = GRIDS[GRIDS.searchsorted(np.abs(coefficients).max())]
    return polynomial_nats(len(polynomial.columns), degree, int(grid), n_numeric)
