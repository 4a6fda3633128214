"""What the estimators with a ``teacher`` do with that parameter."""

from typing import Any

from ..._arrays import Array
from ..._fits.route import frozen_parts
from ..._learners.foreign import seeded_clone
from ..._learners.teacher.lesson import Lesson, prepare_lesson
from ..._learners.training import TrainingData


def is_given(teacher: Any) -> bool:
    """Whether it is the user's own classifier."""
    return not isinstance(teacher, str | None)


def frozen_names(teacher: Any) -> list[str]:
    """Only a hold-out must assume that they saw no counted row: other bounds cover any search."""
    return [name for name, _ in frozen_parts(teacher, "teacher")] if is_given(teacher) else []


def lesson_of(teacher: Any, training: TrainingData, classes: Array) -> Lesson | None:
    """``classes`` has the user's labels, in the model's order."""
    if teacher is None:
        return None
    given = seeded_clone(teacher, training.seed) if is_given(teacher) else None
    return prepare_lesson(given, training, classes)
