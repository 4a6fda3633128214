"""
Learning from mistakes
======================

Three learners start from ten rows, and correct their mistakes on the rest. Each row that they pick
costs the bound as much as one error.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import make_moons
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.svm import SVC

from sklearn_isca import BoundedNearestNeighbor, BoundedPerceptron, SearchCorrectClassifier

X, y = make_moons(2000, noise=0.13, random_state=0)
X_test, y_test = make_moons(20_000, noise=0.13, random_state=1)
perceptron = BoundedPerceptron(reference_size=10).fit(X, y)
neighbor = BoundedNearestNeighbor(reference_size=10).fit(X, y)
refitted = SearchCorrectClassifier(SVC(C=100), reference_size=10).fit(X, y)
print(neighbor.certificate_)

# %%
# The rings mark the neighbour's prototypes, and the rows that the support vector machine was
# fitted on.

panels = [
    ("Perceptron", perceptron, []),
    ("Nearest neighbour", neighbor, neighbor.prototype_indices_),
    ("Refitted SVC", refitted, refitted.support_),
]
_, axes = plt.subplots(1, 3, figsize=(11, 3.6), sharey=True, layout="constrained")
for ax, (name, model, rows) in zip(axes, panels, strict=True):
    DecisionBoundaryDisplay.from_estimator(
        model, X, response_method="predict", eps=0.2, cmap="coolwarm", alpha=0.2, ax=ax
    )
    ax.scatter(*X.T, c=y, cmap="coolwarm", s=3)
    ax.scatter(*X[rows].T, facecolors="none", edgecolors="black")
    ax.set_title(
        f"{name}, {model.n_updates_} picks\n"
        f"test error {1 - model.score(X_test, y_test):.3f}, bound {model.generalization_bound_:.3f}"
    )
