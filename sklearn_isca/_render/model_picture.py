"""The picture for each shape of decision that has one."""

from typing import Any

from .._description.describing import describe_card, list_rules
from .._description.outline import Outline
from .._fits.record import TableFit
from .._models.decisions import Forks, Lookup, PointsTable
from .._parameters import integer
from ..bounds import Certificate
from .canvas import LONGEST_NAME, class_colours, pyplot
from .card_picture import draw_card
from .table_picture import draw_table
from .tree_picture import draw_tree


def count_leaves(fit: TableFit) -> int:
    """Those that ``max_leaves`` limits. A card is always drawn whole."""
    decision = fit.model.decision()
    if isinstance(decision, Forks):
        return len(decision.ends)
    return len(decision.answers) if isinstance(decision, Lookup) else 0


def draw_model(
    fit: TableFit, max_leaves: int, ax: Any = None, certificate: Certificate | None = None
) -> Any:
    integer(1).check("max_leaves", max_leaves)
    pyplot()
    colours = class_colours(len(fit.classes))[fit.class_places]
    if isinstance(fit.model.decision(), PointsTable):
        return draw_card(describe_card(fit, certificate, LONGEST_NAME), colours, ax)
    rules = list_rules(fit, certificate, LONGEST_NAME)
    if isinstance(rules.decision, Lookup):
        return draw_table(rules.decision, rules, colours, ax, max_leaves)
    return draw_tree(Outline(rules.decision, rules.wording), rules, colours, ax, max_leaves)
