"""A scorecard as a lender reads it: a block of lines for each column, and a table of risks."""

from __future__ import annotations

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array, Floats, Ints
from .._fits.record import TableFit
from .._fits.unchecked import warn_if_unchecked
from .._input.encoder import NEW_CATEGORY
from .._input.table import Table
from .._models.conditions import Condition
from .._models.decisions import Points, PointsTable
from ..bounds import Certificate
from ..bounds._internal import Block, Bullets, Grid, Sentences, confidence, unchecked_in
from .risk_table import RiskTable
from .wording import Wording

_MOST_REASONS, _WIDEST_LINE = 4, 44


class Line(NamedTuple):
    words: str
    points: int
    conditions: tuple[Condition, ...]


class Section(NamedTuple):
    """The lines of one column, of which each row meets one; or a rule of several conditions."""

    name: str
    lines: list[Line]
    average: float  # of its points, over the training rows


@dataclass(frozen=True)
class Scorecard:
    """The one source of the numbers in the text, the picture and the data."""

    fit: TableFit
    certificate: Certificate  # the fit's own, or that restated for a search or another delta
    wording: Wording
    decision: PointsTable

    @cached_property
    def risks(self) -> RiskTable:
        warn_if_unchecked(self.certificate)
        return RiskTable(self.fit, self.certificate, self.wording, self.decision)

    @property
    def base_points(self) -> int | None:
        return next((int(p) for p, conditions in self.decision.total if not conditions), None)

    @cached_property
    def sections(self) -> list[Section]:
        n_rows = sum(int(answer.counts.sum()) for answer in self.decision.answers)
        grouped: dict[Any, list[tuple[Points, int]]] = defaultdict(list)
        for rule, rows in zip(self.decision.total, self.decision.rows, strict=True):
            if rule.conditions:
                is_lone = len(rule.conditions) == 1
                grouped[rule.conditions[0].feature if is_lone else rule].append((rule, rows))
        sections = []
        for key, counted in grouped.items():
            average = sum(rule.weight * rows for rule, rows in counted) / n_rows
            if isinstance(key, Points):
                words = "\nand ".join(self._words(key.conditions))
                sections.append(
                    Section("", [Line(words, int(key.weight), key.conditions)], average)
                )
            else:
                lines = self._lines(key, [rule for rule, _ in counted])
                sections.append(Section(self.wording.name(key), lines, average))
        return sections

    def records(self) -> list[dict[str, Any]]:
        rules = zip(self.decision.total, self.decision.rows, strict=True)
        return [
            {
                "rule": number,
                "conditions": list(map(self.wording.condition, conditions)),
                "points": int(points),
                "rows": rows,
            }
            for number, ((points, conditions), rows) in enumerate(rules, 1)
        ]

    def text(self) -> str:
        parts = ("\n".join(b.lines()) if isinstance(b, Grid) else b.text() for b in self.blocks())
        return "\n\n".join([*unchecked_in(self.certificate.assumptions), *parts]) + "\n"

    def blocks(self) -> list[Block]:
        lone: list[list[str]] = []
        joint: list[list[str]] = []
        if self.base_points is not None:
            lone.append(["Base points", "", str(self.base_points)])
        for name, lines, _ in self.sections:
            cells = [cell for line in lines for cell in _wrapped(line)]
            if name:
                lone += [["" if place else name, *cell] for place, cell in enumerate(cells)]
            else:
                joint += cells
        warn_if_unchecked(self.certificate)
        caveats = unchecked_in(self.certificate.assumptions)
        blocks: list[Block] = [Sentences(caveats, kind="warning")] if caveats else []
        if lone:
            blocks.append(Grid("", "<<>", lone, ["Column", "Value", "Points"]).whole())
        if joint:
            blocks.append(Grid("", "<>", joint, ["Also, if", "Points"]).whole())
        if not self.sections:
            blocks.append(Sentences(["No rule pays for itself, so every row has the same total."]))
        blocks += [self.risks.grid(), Sentences([self.risks.verdict()])]
        return [*blocks, Bullets("", notes)] if (notes := self._notes()) else blocks

    def explain(self, table: Table) -> Array:
        """The sections whose points lie furthest from their average, towards the prediction."""
        if not self.sections:
            return np.full(table.n_rows, "", dtype=object)
        texts: list[str] = []
        leads, places = [], self._places(table)
        for section, own in zip(self.sections, places, strict=True):
            lines = [*section.lines, Line("", 0, ())]  # the last is for a rule that is not met
            leads.append((np.array([line.points for line in lines]) - section.average)[own])
            own += len(texts)
            texts += [self._reason(section, line) for line in lines]
        towards = (
            np.array(leads) * np.where(self.risks.is_flagged, 1, -1)[self.fit.model.apply(table)]
        )
        order = np.argsort(-towards, axis=0, kind="stable")[:_MOST_REASONS]
        is_reason = np.take_along_axis(towards, order, 0) > 0
        chosen = np.where(is_reason, np.take_along_axis(places, order, 0), -1)
        kinds, inverse = np.unique(chosen, axis=1, return_inverse=True)
        reasons = ["\n".join(texts[i] for i in kind if i >= 0) for kind in kinds.T.tolist()]
        return np.array(reasons, dtype=object)[inverse.ravel()]

    def _places(self, table: Table) -> Ints:
        """For each section, the line of each row; or one past the last, if it meets none."""
        columns = sorted(self._columns)
        places = np.array([[len(own.lines)] for own in self.sections]).repeat(table.n_rows, axis=1)
        for first, block in self.wording.encoder.blocks(table, np.array(columns)):
            values: dict[Any, Floats] = dict(zip(columns, block.T, strict=True))
            for section, own in zip(
                self.sections, places[:, first : first + len(block)], strict=True
            ):
                for place, line in enumerate(section.lines):
                    own[np.all([c.holds(values[c.feature]) for c in line.conditions], 0)] = place
        return places

    def _reason(self, section: Section, line: Line) -> str:
        conditions = line.conditions or section.lines[0].conditions
        words = " and ".join(self._words(conditions))
        words = words if line.conditions else f"not ({words})"
        return f"{words}: {signed(line.points)} against an average of {section.average:+.1f}"

    def _words(self, conditions: Sequence[Condition]) -> list[str]:
        """Brackets keep "or missing" apart from the "and" between conditions."""
        texts = map(self.wording.condition, conditions)
        is_joint = len(conditions) > 1
        return [f"({own})" if is_joint and own.endswith(" or missing") else own for own in texts]

    def _lines(self, column: int, rules: Sequence[Points]) -> list[Line]:
        def points_at(value: float) -> int:
            return int(sum(p for p, (own,) in rules if own.holds(np.array([value]))[0]))

        wording, conditions = self.wording, [rule.conditions[0] for rule in rules]
        parts: list[tuple[str, Condition, float]] = []  # each with one of its values
        if column in wording.encoder.categories:
            codes, usual = defaultdict(set), points_at(NEW_CATEGORY)
            for code in sorted(frozenset().union(*(own.codes for own in conditions))):
                if points_at(code) != usual:
                    codes[points_at(code)].add(code)
            for _, own in sorted(codes.items(), reverse=True):
                listed = Condition(column, False, codes=frozenset(own), negated=False)
                parts.append((", ".join(wording.categories(listed)), listed, min(own)))
            others = Condition(column, False, codes=frozenset().union(*codes.values()))
            parts.append(("any other" if codes else "any value", others, NEW_CATEGORY))
        else:
            ends = {end for own in conditions for end in (own.above, own.up_to)}
            cuts = sorted(end for end in ends if end is not None and end < math.inf)
            for above, up_to in pairwise([None, *cuts, math.inf]):
                assert up_to is not None
                span = Condition(column, False, above, up_to)
                parts.append((self._range(column, span), span, up_to))
        parts.append(("missing", Condition(column, above=math.inf), math.nan))
        return [Line(words, points_at(value), (own,)) for words, own, value in parts]

    def _range(self, column: int, span: Condition) -> str:
        if span.has_all_values:
            return "any value"
        if self.wording.encoder.units.get(column) == "bool":
            return str(span.above is not None)
        if span.above is None:
            return f"at most {self.wording.value(column, span.up_to)}"
        end = f" to {self.wording.value(column, span.up_to)}" if span.up_to < math.inf else ""
        return f"over {self.wording.value(column, span.above)}{end}"

    @property
    def _columns(self) -> set[Any]:
        return {own.feature for rule in self.decision.total for own in rule.conditions}

    def _notes(self) -> list[str]:
        """Lines say where missing values and new categories go, and joint rules need a note."""
        joint = {c.feature for _, own in self.decision.total if len(own) > 1 for c in own}
        of_lines = self.wording.notes_on_values(self._columns)
        notes = list(dict.fromkeys([*self.wording.notes(joint), *of_lines]))
        if self.fit.cell_tally is not None:
            notes.append(
                "The observed rows are those that the bound counts. With probability at least "
                f"{confidence(self.certificate.delta)}, the true risk of every range of totals is "
                "within its limits."
            )
        return notes


def signed(points: int) -> str:
    return f"{points:+}" if points else "0"


def _wrapped(line: Line) -> list[list[str]]:
    """A long list of categories takes several rows of the grid, and the first has the points."""
    pieces = [
        piece
        for part in line.words.split("\n")
        for piece in textwrap.wrap(
            part,
            _WIDEST_LINE,
            subsequent_indent="  ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
    return [[piece, "" if place else signed(line.points)] for place, piece in enumerate(pieces)]
