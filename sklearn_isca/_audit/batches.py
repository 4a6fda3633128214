"""One batch of a monitor's rows, counted, and the digests by which it is known again."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._input.containers import indexable, take_rows
from .._input.labels import places_of
from .._sampling.fingerprints import digest_values
from .._sampling.groups import read_groups
from ..bounds._internal import Tally
from .counting import Answers
from .subgroups import distinct_values, read_columns

_TELLING_NATS = 30  # so varied a sequence does not recur by chance
_DIGESTED_ROWS = 16  # their 16! orders are that many


class Batch(NamedTuple):
    """With groups, they are the tally's cells, and ``sizes`` has their numbers of rows."""

    tally: Tally
    classes: list[Any]
    sizes: Ints | None

    @classmethod
    def of(
        cls,
        answers: Answers,
        known: Sequence[Any],
        *,
        lists_classes: bool,
        groups: Ints | None = None,
        counted: Bools | None = None,
    ) -> Batch:
        """Unless the model lists its classes, any answer is one."""
        labels, said = answers.true_classes.tolist(), answers.predicted_classes.tolist()
        classes = list(dict.fromkeys([*known, *labels, *([] if lists_classes else said)]))
        further: dict[str, Any] = {} if answers.score is None else {"score": answers.score}
        tally = Tally.from_rows(
            places_of(labels, classes)[answers.true],
            places_of(said, classes)[answers.predicted],
            cells=groups,
            counted=counted,
            **further,
        )
        return cls(tally, classes, None if groups is None else np.bincount(groups))

    def weights(self, entries: Tally) -> Floats:
        """A group's rows together weigh as much as one row."""
        return np.asarray(entries.count / (1 if self.sizes is None else self.sizes[entries.cell]))

    def by_draw(self, entries: Tally, losses: Floats, rest: float = 0) -> tuple[Floats, Ints]:
        """The losses of the rows or groups, and how many have each.

        A group's is the mean over its rows, where those outside ``entries`` have the loss ``rest``.
        """
        if self.sizes is None:
            return losses, entries.count
        cells = np.unique(entries.cell)
        sums = np.bincount(entries.cell, (losses - rest) * entries.count, len(self.sizes))[cells]
        return np.unique((rest + sums / self.sizes[cells]).clip(min=0), return_counts=True)


def name_groups(groups: Any, n_rows: int) -> tuple[list[str], Ints]:
    """The groups' names, and each row's place among them."""
    numbers = read_groups(groups, n_rows, may_be_one=True)
    values, places = distinct_values(read_columns(groups, "groups")[0], n_rows, "groups")
    values = [values[place] for place in places[np.unique(numbers, return_index=True)[1]]]
    # One group may be read as 7, 7.0 or "7" from different files.
    return [str(int(v) if isinstance(v, float) and v.is_integer() else v) for v in values], numbers


def salted(names: Iterable[str], salt: str, *, is_labelled: bool = True) -> list[str]:
    """A group may come once without its labels, and once with them."""
    start = f"{salt}{int(is_labelled)}"
    texts = ((start + name).encode(errors="surrogatepass") for name in names)
    return [hashlib.sha256(text).hexdigest()[:32] for text in texts]


def digest_batch(X: Any, *codes: Ints) -> str:
    """Of its first rows, and of these labels or predictions for all of them."""
    first_rows = take_rows(indexable(X), np.arange(min(_DIGESTED_ROWS, len(codes[0]))))
    return hashlib.sha256(digest_values(first_rows) + np.concatenate(codes).tobytes()).hexdigest()


def is_telling(X: Any, codes: Ints) -> bool:
    """Whether a batch with these labels or predictions is too varied to come twice by chance."""
    if _is_varied(codes):
        return True
    X, rows = indexable(X), np.arange(min(_DIGESTED_ROWS, len(codes)))[:, None]
    return len({digest_values(take_rows(X, row)) for row in rows}) == _DIGESTED_ROWS


def identify_batch(X: Any, predicted: Ints) -> str:
    """The same with its labels as without, if possible also where ``X`` has gained a column."""
    return predicted.tobytes().hex() if _is_varied(predicted) else digest_batch(X, predicted)


def _is_varied(codes: Ints) -> bool:
    n_changes = max(int(np.count_nonzero(np.diff(codes))), 1)
    return n_changes * math.log(len(codes) / n_changes) >= _TELLING_NATS
