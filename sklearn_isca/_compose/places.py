"""Where a step stands in a workflow, and how it is refused."""

from typing import Any, NamedTuple

CERTIFY_WHOLE = (
    "HoldoutCertifier(pipeline) certifies any pipeline whole, since it fits every step on rows "
    "that are not counted."
)


class Place(NamedTuple):
    path: tuple[str, ...] = ()
    frozen: bool = False  # in a FrozenEstimator that the classifier is not in
    vouched: bool = False  # it, or a step around it, is named in `independent`

    @property
    def name(self) -> str:
        return "__".join(self.path)

    def describe(self, step: Any) -> str:
        kind = type(step).__name__
        return f"The step {self.name!r} ({kind})" if self.path else f"The {kind}"

    def refusal(self, step: Any, fault: str, *remedies: str) -> ValueError:
        return ValueError(" ".join([f"{self.describe(step)} {fault}.", *filter(None, remedies)]))
