"""
Dyadic trees on a curved boundary
=================================

A tenth of the labels are flipped, so no classifier errs on less than 0.1. Dyadic trees put small
cells along the boundary and large ones elsewhere. Polynomial leaves need far fewer.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_isca import DyadicDecisionTreeClassifier, PartitionDisplay

rng = np.random.default_rng(0)


def draw(n_rows):
    X = rng.random((n_rows, 2))
    is_above = X[:, 1] > 0.5 + 0.25 * np.sin(2 * np.pi * X[:, 0])
    return X, is_above ^ (rng.random(n_rows) < 0.1)


X, y = draw(10_000)
X_test, y_test = draw(100_000)
variants = {
    "Cyclic splits": {"splitter": "cyclic"},
    "Free splits": {},
    "Quadratic leaves": {"leaf_degree": 2},
}

figure, axes = plt.subplots(1, 3, figsize=(12, 4.2), layout="constrained")
for ax, (title, settings) in zip(axes, variants.items(), strict=True):
    tree = DyadicDecisionTreeClassifier(feature_range=(0, 1), **settings).fit(X, y)
    PartitionDisplay.from_estimator(tree, X[:500], y[:500], features=(0, 1), ax=ax)
    error, bound = 1 - tree.score(X_test, y_test), tree.generalization_bound_
    ax.set_title(f"{title}: {tree.get_n_leaves()} leaves\nerror {error:.3f}, bound {bound:.3f}")
plt.show()

# %%
# The last tree, as rules:

print(tree.export_text())
