"""
The best of many seeds
======================

The labels here are coin flips, so every classifier errs half the time. Yet among enough hold-out
splits, some look better than that. :func:`~sklearn_isca.get_certificate` pays for the search, and
its bound stays above the truth.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GridSearchCV

from sklearn_isca import GreedyTreeISCA, bound_scorer, get_certificate

rng = np.random.default_rng(0)
X, y = rng.normal(size=(300, 5)), rng.integers(2, size=300)

search = GridSearchCV(
    GreedyTreeISCA(bound="holdout", holdout_size=60),
    {"random_state": range(100)},
    scoring=bound_scorer(),
    cv=[(np.arange(len(y)), [0])],
).fit(X, y)
certificate = get_certificate(search)
print(certificate)

# %%
# Each seed's bound may fail one time in twenty, and the search finds those that do.

bounds = -search.cv_results_["mean_test_score"]
_, ax = plt.subplots(figsize=(7, 3.8), layout="constrained")
ax.plot(bounds, ".", color="grey", label="each seed's own bound")
ax.plot(search.best_index_, bounds.min(), "o", color="tab:red", label="the winner's own")
ax.plot(search.best_index_, certificate.bound, "D", color="tab:blue", label="get_certificate")
ax.axhline(0.5, color="black", linewidth=1, label="true error")
ax.set(xlabel="random_state", ylabel="bound on the error rate")
ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, fontsize="small")
plt.show()
