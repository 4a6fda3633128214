"""From the shape of a model's decision to the form in which people read it."""

from .._fits.record import TableFit
from .._models.decisions import Lookup, PointsTable
from ..bounds import Certificate
from .outline import Outline
from .rules import RuleList
from .scorecard import Scorecard
from .table_rules import table_rules
from .tree_rules import tree_rules
from .wording import Wording

Description = RuleList | Scorecard  # each has `records`, `blocks` and `explain`


def describe(fit: TableFit, certificate: Certificate | None = None) -> Description:
    is_card = isinstance(fit.model.decision(), PointsTable)
    return describe_card(fit, certificate) if is_card else list_rules(fit, certificate)


def describe_card(
    fit: TableFit, certificate: Certificate | None = None, width: int | None = None
) -> Scorecard:
    wording = Wording.of(fit, width)
    return Scorecard(fit, certificate or fit.certificate, wording, fit.model.decision())


def list_rules(
    fit: TableFit, certificate: Certificate | None = None, width: int | None = None
) -> RuleList:
    """``width`` shortens names and categories, for pictures."""
    decision, wording = fit.model.decision(), Wording.of(fit, width)
    if isinstance(decision, Lookup):
        rules = table_rules(decision)
    else:
        rules = tree_rules(Outline(decision, wording), fit.model_classes)
    return RuleList(fit, certificate or fit.certificate, wording, decision, rules)
