"""
From a table to rules, pictures and a saved certificate
=======================================================

Everything that a reviewer may ask to see of a certified tree.
"""

import json

import matplotlib.pyplot as plt
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_isca import (
    BoundCurveDisplay,
    Certificate,
    GreedyTreeISCA,
    LedgerDisplay,
    PartitionDisplay,
)

data = load_breast_cancer(as_frame=True)
X, X_test, y, y_test = train_test_split(data.data, data.target_names[data.target], random_state=0)
tree = GreedyTreeISCA().fit(X, y)

# %%
# The model
# ---------
# This table has no gaps, so the rules can do without the routes for them.
print(tree.export_text(show_missing=False))
tree.plot()
plt.show()

# %%
# Its regions, on the two columns that matter most:
PartitionDisplay.from_estimator(tree, X, y)
plt.show()

# %%
# The claim
# ---------
tree.certificate_  # noqa: B018

# %%
# What each part of the tree's description adds to the price:
LedgerDisplay.from_estimator(tree)
plt.show()

# %%
# Would another size do better?
# -----------------------------
# The training error falls as the tree grows, and the bound turns upwards.
BoundCurveDisplay.from_estimator(tree, X, y, X_test, y_test)
plt.show()

# %%
# Handing it over
# ---------------
# The certificate goes through JSON, and its reader can check the arithmetic.
received = Certificate.from_dict(json.loads(json.dumps(tree.certificate_.to_dict())))
print(received.verify(), repr(received))
