"""What a certificate is about. No bound depends on it."""

from dataclasses import dataclass

from ._fields import PlainData


@dataclass(frozen=True)
class Subject(PlainData):
    """The estimator, and the table that it was fitted on. It holds no rows."""

    estimator: str
    settings: tuple[str, ...] = ()  # each as "name=value"
    release: str = ""
    n_rows: int | None = None
    n_columns: int | None = None
    columns: tuple[str, ...] = ()  # empty where they have no names
    model_fingerprint: str = ""
    rows_fingerprint: str = ""
    seed: int | None = None  # the one that was drawn, whatever `random_state` was
