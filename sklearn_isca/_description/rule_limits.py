"""A limit on each rule's error rate. Together they hold with the certificate's confidence."""

from dataclasses import replace

import numpy as np

from .._arrays import Floats
from .._fits.record import TableFit
from ..bounds import Certificate
from ..bounds._internal import limits_by_cell, limits_of_unions


def rule_limits(fit: TableFit, members: list[list[int]], certificate: Certificate) -> Floats | None:
    """``members`` lists the cells of each rule."""
    if (tally := fit.cell_tally) is None:
        return None
    places = np.full(fit.model.n_cell_numbers, -1)
    for place, leaves in enumerate(members):
        places[leaves] = place
    cells = places[tally.cell]
    pooled = replace(tally, cell=cells, count=tally.count * ((cells >= 0) | tally.doubtful))
    if fit.cell_nats is None:  # the whole model is paid for, and it defines the rules
        return limits_by_cell(certificate, pooled, len(members))
    # Each leaf pays for its own path, and a rule's error rate is a mean of its leaves'.
    limits = fit.cell_limits(certificate)
    assert limits is not None
    nats = [fit.cell_nats[leaves].sum() for leaves in members]
    joined = limits_of_unions(certificate, pooled, nats, fit.has_groups)
    return np.minimum([limits[leaves].max() for leaves in members], joined)
