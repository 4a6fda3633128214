"""
A credit model, with costs and subgroups
========================================

A lender is asked what its model costs, and how it treats women and the young. This example answers
from the training rows, checks the answer on later applications, and then watches for a change.
The table is generated.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

from sklearn_isca import ErrorMonitor, GreedyTreeISCA, audit, bound_metrics

rng = np.random.default_rng(0)


def applications(n, downturn=0.0):
    X = pd.DataFrame(
        {
            "debt to income": rng.beta(2, 5, n).round(2),
            "late payments": rng.poisson(0.5, n),
            "housing": rng.choice(["owns", "rents"], n),
        }
    )
    people = pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], n),
            "age": rng.choice(["under 25", "25 or over"], n, p=[0.15, 0.85]),
        }
    )
    risk = 12 * X["debt to income"] + 2 * X["late payments"] + (X["housing"] == "rents") - 7.5
    risk += (people["age"] == "under 25") + downturn
    return X, np.where(rng.random(n) < expit(risk), "default", "repay"), people


# %%
# Lending to someone who defaults costs five times as much as turning away someone who would repay.
# ``class_weight`` fits the tree for that. It never sees sex or age.

X, y, people = applications(30_000)
tree = GreedyTreeISCA(class_weight={"default": 5, "repay": 1}, max_leaf_nodes=8).fit(X, y)
print(tree.export_text())

# %%
# One call gives limits that all hold together. The rows of the cost matrix are the true classes and
# its columns the predictions, both in the order of ``tree.classes_``. Specificity is here the share
# of good customers who get their loan.

questions = {
    "metrics": ["cost", "recall", "specificity"],
    "pos_label": "default",
    "cost_matrix": [[0, 5], [1, 0]],
}
bounds = bound_metrics(tree, X, y, by=people, **questions)
print(bounds)

# %%
# The young are few, so their limits lie further from the estimates.

bounds.plot()
plt.show()

# %%
# Later, a validator checks the model on applications that it has never seen.

X_new, y_new, _ = applications(5000)
print(audit(tree, X_new, y_new, **questions))

# %%
# From then on, a monitor takes each month's outcomes. A deep downturn begins in month 13. The
# monitor watches the error rate, and needs outcomes for a random sample of all applicants.

monitor = ErrorMonitor(tree)
for month in range(1, 25):
    X_month, y_month, _ = applications(1000, downturn=4.0 if month >= 13 else 0.0)
    if monitor.update(X_month, y_month).refuted_:
        print(f"Month {month}: the error rate is above the certified bound. Fit the model again.")
        break
    if month % 6 == 0:
        print(f"Month {month}: the error rate is at most {monitor.bound_:.3f}.")
