"""
How many rows does a bound take?
================================

The rows that it takes to certify 5%, against the true error of the model. They grow without
limit as the error nears the target, and a hold-out usually needs the fewest, if the rows
left for the search suffice to learn the model.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_isca import rows_needed

errors = np.linspace(0, 0.045, 10)
plans = {f"{n} leaves": {"n_leaves": n, "n_features": 20} for n in (32, 8, 2)}
plans["hold-out, any size"] = {"bound": "holdout"}

_, ax = plt.subplots(layout="constrained")
for name, plan in plans.items():
    ax.semilogy(errors, [rows_needed(0.05, error=e, **plan) for e in errors], "o-", label=name)
ax.set(xlabel="true error rate", ylabel="rows to collect", title="To certify 5%, on 20 columns")
ax.grid(alpha=0.25)
ax.legend()
plt.show()
