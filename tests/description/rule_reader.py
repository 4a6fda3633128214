"""Apply printed rules to a data frame, knowing only what the manual says of them."""

import ast
import re

import numpy as np
import pandas as pd

QUOTED = r"'(?:[^'\\]|\\.)*'|\"(?:[^\"\\]|\\.)*\""
WORDS = rf"(?:{QUOTED}|[^'\",{{}}]+?)"
FEATURE = rf"(?:{QUOTED}|[^'\",{{}}])+?"  # a column, or a weighted sum


def read_literal(text):
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def read_cut(text, column):
    if column.dtype.kind == "M":
        return pd.Timestamp(text)
    if column.dtype.kind == "m":
        length = pd.Timedelta(re.sub(r"(?<=\d)d", "D", text.lstrip("-")))
        return -length if text.startswith("-") else length
    return float(text)


def meets(condition, X):
    def add_up(words):
        total = 0.0
        term = rf"(^-?| [+-] )(?:([\d.e+-]+) \* )?({QUOTED}|.+?)( \[s\])?(?= [+-] |$)"
        for sign, weight, name, _ in re.findall(term, words):
            column = column_of(name)
            if column.dtype.kind in "Mm":
                start = pd.Timestamp(0) if column.dtype.kind == "M" else pd.Timedelta(0)
                column = (column - start).dt.total_seconds()
            product = float(weight or 1) * column.astype(float)
            total = total - product if "-" in sign else total + product
        return total

    def column_of(name):
        if re.search(r"^-| [*+-] ", re.sub(QUOTED, "q", name)):
            return add_up(name)
        place = re.fullmatch(r"x\[(\d+)\]", name)
        return X.iloc[:, int(place[1])] if place else X[read_literal(name)]

    def match(pattern):
        return re.fullmatch(pattern, condition.removesuffix(" or missing"))

    if found := match(rf"({FEATURE}) is (not )?missing"):
        return column_of(found[1]).isna().to_numpy() != bool(found[2])
    if found := match(rf"({WORDS}) (not )?in \{{(.*)\}}") or match(rf"({WORDS}) is (not )?(.*)"):
        column = column_of(found[1])
        levels = list(map(read_literal, re.findall(rf"({WORDS})(?:, |$)", found[3])))
        holds = column.astype(object).isin(levels) != bool(found[2])
    elif found := match(rf"([^'\"]+) < ({FEATURE}) <= ([^'\"]+)"):
        column = column_of(found[2])
        holds = (column > read_cut(found[1], column)) & (column <= read_cut(found[3], column))
    else:
        found = match(rf"({FEATURE}) (<=|>) ([^'\"]+)")
        column = column_of(found[1])
        holds = (column <= read_cut(found[3], column)) == (found[2] == "<=")
    return np.where(
        column.isna(), condition.endswith(" or missing"), holds.fillna(False).astype(bool)
    )


def read_rules(text):
    """Yield each rule's conditions, the lines of its outcome, and its remark."""
    for paragraph in text.strip().split("\n\n"):
        if found := re.fullmatch(r"(?:if   (.*)\nthen|always) (.*)  \[(.*?)\]", paragraph, re.S):
            yield found[1].split("\nand  ") if found[1] else [], found[2].split("\n     "), found[3]


def apply_formula(lines, X):
    variables = {}
    for line in lines[1:]:
        pattern = r"(u\d+) = \((.*) ([+-]) (\S+)\) / (\S+), clipped to \[-1, 1\]; 0 if missing"
        variable, name, sign, shift, radius = re.fullmatch(pattern, line).groups()
        scaled = (X[read_literal(name)] + float(sign + shift)) / float(radius)
        variables[variable] = scaled.clip(-1, 1).fillna(0).to_numpy()
    positive, total, other = re.fullmatch(r"(.*) if (.*) > 0, else (.*)", lines[0]).groups()
    is_positive = np.broadcast_to(eval(total, variables) > 0, len(X))
    return np.where(is_positive, read_literal(positive), read_literal(other))


def apply_rules(text, X):
    """Each row's label and the number of its rule. Every row must meet exactly one."""
    X = pd.DataFrame(X)
    labels, numbers, met = np.empty(len(X), dtype=object), np.full(len(X), -1), {}
    for number, (conditions, outcome, _) in enumerate(read_rules(text)):
        met.update({c: meets(c, X) for c in conditions if c not in met})
        rows = np.all([np.ones(len(X)), *map(met.get, conditions)], axis=0)
        assert (numbers[rows] == -1).all(), "two rules overlap"
        numbers[rows] = number
        is_formula = len(outcome) > 1
        labels[rows] = apply_formula(outcome, X[rows]) if is_formula else read_literal(outcome[0])
    assert (numbers >= 0).all(), "some row meets no rule"
    return labels, numbers


def apply_table(text, X):
    """The labels that a histogram's table gives."""
    questions, table, *_ = text.split("\n\n")
    answers = [meets(line.partition(": ")[2], X) for line in questions.splitlines()]
    labels = {}
    for line in table.splitlines()[1:]:
        *pattern, label, _ = re.split(r"  +", line)
        labels["*" if "*" in pattern else tuple(a == "yes" for a in pattern)] = read_literal(label)
    return np.array([labels.get(row, labels.get("*")) for row in zip(*answers, strict=True)])
