"""What the trees and the decision table share: a model that reads as a list of rules."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._arrays import Array, Floats
from ..._description.rules import Rule, RuleList
from ..._description.wording import Wording
from ..._parameters import integer
from ..._render.canvas import LONGEST_NAME, class_colours, pyplot
from ...bounds import Certificate
from ...bounds._internal import Groups, Tally, limits_by_cell, limits_of_unions
from .sql_export import SqlExportMixin
from .table_classifier import TableClassifier


class RuleClassifier(SqlExportMixin, TableClassifier):
    def export_rules(self) -> list[dict[str, Any]]:
        """List the rules of :meth:`export_text` as plain data.

        Returns
        -------
        list of dict
            One for each rule, with these keys:

            ``rule``
                Its number in the text and in the picture, from 1.
            ``leaves``
                The values of :meth:`apply` that it covers.
            ``conditions``
                A list of strings. A row meets the rule if it meets all of them.
            ``prediction``
                A label from ``classes_``, or the text of the formula in a polynomial leaf.
            ``rows``, ``errors``
                Its training rows, and how many of them it gets wrong. Held-out rows are left out.
            ``error_bound``
                A limit on the true error rate among the rows that meet it. With probability at
                least ``1 - delta``, the limits of all rules hold. It is ``None`` if the theorem
                gives no such limits, or if the model was fitted by a release without them.
        """
        return self._rule_list().records()

    def explain(self, X: Any) -> Array:
        """Give the rule that decides each row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns that ``fit`` saw.

        Returns
        -------
        ndarray of str objects, of shape (n_samples,)
            The rule's conditions, class, training rows, error limit and number.
        """
        table = self._read(X)
        return self._rule_list().explain(self._model_.apply(table))

    def _find_rules(self, wording: Wording) -> Sequence[Rule]:
        """The model's rules, in the order in which they are numbered."""
        raise NotImplementedError

    def _draw_rules(self, rules: RuleList, colours: Floats, ax: Any, max_leaves: int) -> Any:
        """``colours`` has a row for each of the model's classes."""
        raise NotImplementedError

    def _draw(self, ax: Any, max_leaves: int, certificate: Certificate | None = None) -> Any:
        integer(1).check("max_leaves", max_leaves)
        rules = self._rule_list(LONGEST_NAME, certificate)
        pyplot()
        colours = class_colours(len(self.classes_))[self._class_places_]
        return self._draw_rules(rules, colours, ax, max_leaves)

    def _rule_list(
        self, width: int | None = None, certificate: Certificate | None = None
    ) -> RuleList:
        """``width`` shortens names and categories, for pictures.

        ``certificate`` is this model's own, restated for a search or for another ``delta``.
        """
        check_is_fitted(self)
        certificate = certificate or self.certificate_
        wording = Wording(self._model_.encoder, getattr(self, "feature_names_in_", None), width)
        rules, classes = self._find_rules(wording), self.classes_[self._class_places_]
        limits = self._rule_limits(rules, certificate)
        return RuleList(
            rules, wording, classes, self._model_.class_weights, limits, certificate.delta
        )

    def _rule_limits(self, rules: Sequence[Rule], certificate: Certificate) -> Floats | None:
        if self._cell_tally_ is None:
            return None
        places = np.full(self._model_.n_cell_numbers, -1)
        for place, rule in enumerate(rules):
            places[list(rule.leaves)] = place
        tally = Tally(**self._cell_tally_)
        cells = places[tally.cell]
        pooled = replace(tally, cell=cells, count=tally.count * ((cells >= 0) | tally.doubtful))
        if self._cell_nats_ is None:  # the whole model is paid for, and it defines the rules
            return limits_by_cell(certificate, pooled, len(rules))
        # Each leaf pays for its own path, and a rule's error rate is a mean of its leaves'.
        limits, members = (
            self._record().cell_limits(certificate),
            [list(rule.leaves) for rule in rules],
        )
        assert limits is not None
        has_groups = any(isinstance(record, Groups) for record in certificate.ledger)
        nats = [self._cell_nats_[leaves].sum() for leaves in members]
        joined = limits_of_unions(certificate, pooled, nats, has_groups)
        return np.minimum([limits[leaves].max() for leaves in members], joined)
