"""The one record between a model and the statements about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from .._arrays import Floats
from .._input.labels import places_of
from .._limits import refuse_past
from ..bounds._internal import Tally
from .subgroups import Subgroup, check_subgroup_count, in_order

# So that the memory of a count on Dask stays bounded.
MOST_ENTRIES = 2**22
_MOST_UNROUNDED = 2**20
_SCORE_BITS = 14


@dataclass(frozen=True)
class LabelledTally:
    """A tally with the names of its classes and cells. Those of different rows add with ``+``."""

    tally: Tally
    classes: Sequence[Any]  # until it is `ordered`, every label and every answer
    subgroups: Sequence[Subgroup] = ()  # empty without `by`
    edges: Floats | None = None  # of the bands, across which no score may be rounded
    blur: float | None = None  # as in `Task`

    def __add__(self, other: LabelledTally) -> LabelledTally:
        classes = list(dict.fromkeys([*self.classes, *other.classes]))
        subgroups = list(dict.fromkeys([*self.subgroups, *other.subgroups]))
        check_subgroup_count(len(subgroups))
        first, second = (part._renumbered(classes, subgroups) for part in (self, other))
        blur = self.blur or other.blur
        return LabelledTally(first + second, classes, subgroups, self.edges, blur).bounded()

    def bounded(self) -> LabelledTally:
        """With its scores rounded, if they take too many values. Limits allow for that."""
        tally = self.tally
        if tally.score is None or tally.rival_score is not None:
            return self
        if self.blur is None and len(tally.count) <= _MOST_UNROUNDED:
            return self
        mantissas, exponents = np.frexp(tally.score)
        score = np.ldexp(np.floor(np.ldexp(mantissas, _SCORE_BITS)), exponents - _SCORE_BITS)
        if self.edges is not None:
            starts = np.append(0, self.edges)[self.edges.searchsorted(tally.score, side="right")]
            score = np.maximum(score, starts)
        tally = replace(tally, score=score).merged()
        remedy = "Name one pos_label, use fewer subgroups, or audit a sample in memory."
        refuse_past(len(tally.count), MOST_ENTRIES, "distinct scores to count on Dask", remedy)
        return replace(self, tally=tally, blur=2.0**-_SCORE_BITS)

    def ordered(self, model_classes: Sequence[Any], pos_label: Any = None) -> LabelledTally:
        """With the model's classes first, and with everything else sorted.

        An answer that is neither among those nor the label of a row is no class, and becomes -1.
        """
        labels = set(compress(self.classes, np.bincount(self.tally.true)))
        labels.update([pos_label] if pos_label in self.classes else [])
        classes = [*model_classes, *sorted(labels.difference(model_classes))]
        subgroups = in_order(self.subgroups)
        tally = self._renumbered(classes, subgroups)
        return replace(self, tally=tally, classes=classes, subgroups=subgroups)

    def _renumbered(self, classes: Sequence[Any], subgroups: Sequence[Subgroup]) -> Tally:
        tally, places = self.tally, places_of(self.classes, classes)
        return replace(
            tally,
            cell=places_of(self.subgroups, subgroups)[tally.cell] if subgroups else tally.cell,
            true=places[tally.true],
            predicted=places[tally.predicted],
            rival=None if tally.rival is None else places[tally.rival],
        )
