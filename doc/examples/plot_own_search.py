"""
Certify a greedy rule list
==========================

A learner that the package does not have, certified with :mod:`sklearn_isca.bounds` alone.
:ref:`own-search` explains each line.
"""

from itertools import product

import matplotlib.pyplot as plt
import numpy as np

from sklearn_isca.bounds import Choice, GreedyStep, certify


def predict(rules, X):
    labels = np.zeros(len(X), dtype=int)
    for column, value, label in rules:  # a later rule overrides the earlier ones
        labels[X[:, column] == value] = label
    return labels


def fit_rule_list(X, y, n_rules):
    options = list(product(range(X.shape[1]), (0, 1), (0, 1)))
    rules, ledger = [], []
    for step in range(1, n_rules + 1):
        wrong = np.array([predict([*rules, rule], X) != y for rule in options])
        best = wrong.sum(axis=1).argmin()
        rules.append(options[best])
        ledger.append(GreedyStep.from_errors(f"rule {step}", wrong, best))
    return rules, certify(ledger, n_samples=len(y), n_errors=wrong[best].sum())


# %%
# The label is the OR of three of 100 bits, flipped in one row of ten.

rng = np.random.default_rng(0)
X = rng.random((5000, 100)) < np.r_[0.2, 0.2, 0.2, np.full(97, 0.5)]
y = X[:, :3].any(axis=1) ^ (rng.random(5000) < 0.1)

rules, partial = fit_rule_list(X, y, n_rules=3)
print(partial)

# %%
# Any search at all may pay for every option instead.

ledger = [Choice("rules", 100 * 2 * 2, times=3)]
full = certify(ledger, n_samples=len(y), n_errors=partial.n_errors)

bars = {"true error": 0.1, "partial search tree": partial.bound, "full search tree": full.bound}
ax = plt.subplots(figsize=(6, 1.8), layout="constrained")[1]
ax.bar_label(ax.barh(list(bars), list(bars.values())), fmt=" %.3f")
ax.set(xlim=(0, 0.15), xlabel="error rate")
