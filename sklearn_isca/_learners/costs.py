"""What errors weigh in a search: by ``class_weight`` or by ``cost_matrix``."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Ints


class Stakes(NamedTuple):
    """As in ``TrainingData``."""

    class_weights: Floats
    costs: Floats | None = None

    def losses(self, class_rows: Floats) -> Floats:
        """What each label loses on rows that are counted by class along the last axis."""
        if self.costs is not None:
            return class_rows @ self.costs
        weighted = class_rows * self.class_weights
        return np.asarray(weighted.sum(axis=-1, keepdims=True) - weighted)

    def of_label(self, label: int) -> Floats:
        """What one label loses on a row of each class."""
        if self.costs is not None:
            return self.costs[:, label]
        return np.asarray(self.class_weights * (np.arange(len(self.class_weights)) != label))


def weigh_classes(class_weight: Any, classes: list[Any], counts: Ints) -> Floats:
    """Weights for the first classes, which have these counts of rows.

    They are scaled so that the mean row weighs 1, which keeps the meaning of ``penalty``.
    """
    if isinstance(class_weight, str):
        weights = 1 / np.maximum(counts, 1)
    else:
        strays = [label for label in class_weight if label not in classes]
        if strays and any(label not in class_weight for label in classes):
            raise ValueError(f"class_weight has the labels {strays}, which are not in y.")
        weights = np.array([class_weight.get(label, 1) for label in classes[: len(counts)]], float)
    if not weights[counts > 0].any():
        raise ValueError("class_weight gives every class the weight 0.")
    weights = weights / weights.max()
    return np.asarray(weights * counts.sum() / (weights @ counts))


def check_for_fitting(matrix: Floats) -> None:
    if (matrix.min(axis=1) < matrix.diagonal()).any() or not np.ptp(matrix, axis=1).any():
        raise ValueError(
            "To fit for a cost_matrix, no wrong prediction may cost less than the right one, and "
            "some must cost more. It holds costs and not gains, with a row for each true class."
        )


def weigh_costs(matrix: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """For the first classes: what each prediction costs beyond the right one, and the class
    weights that go with that. They are scaled as in ``weigh_classes``.

    With two classes, the weights say all that the costs do.
    """
    n_classes = len(counts)
    costs = (matrix - matrix.diagonal()[:, None])[:n_classes, :n_classes]
    if not costs[counts > 0].any():  # these rows lack every class whose errors cost anything
        return costs, np.ones(n_classes)
    costs = costs / costs.max()
    costs *= (n_classes - 1) * counts.sum() / (costs.sum(axis=1) @ counts)
    return costs, costs.sum(axis=1) / (n_classes - 1)
