"""
Quick start
===========

Fit a tree, read its rules and its certificate, and compare the bound with a test error.
"""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from sklearn_isca import GreedyTreeISCA

data = load_breast_cancer()
X, y = data.data, data.target_names[data.target]
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

tree = GreedyTreeISCA().fit(X_train, y_train)
print(tree.export_text())

# %%
# The bound needs no test set. The certificate says what is claimed, and what is assumed.

print(tree.certificate_)

# %%
# The error on rows that the tree never saw should lie below it.

print(f"Test error {1 - tree.score(X_test, y_test):.3f}, bound {tree.generalization_bound_:.3f}")
