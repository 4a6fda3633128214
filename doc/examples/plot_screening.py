"""
A clinical rule, with its discrimination and calibration
========================================================

A clinic has three visits of each of 8,000 patients, and wants a rule that can be added up at the
bedside. A reviewer will ask how well it ranks, whether its risks are right, and how safely it rules
the illness out. The table is generated, so new patients can show the truth.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from sklearn_isca import CertifiedThresholdClassifier, ScorecardISCA, bound_metrics

rng = np.random.default_rng(0)


def draw_patients(n_patients, n_visits):
    """A patient's measurements vary little between visits. One lactate in five is not taken."""
    levels = rng.normal(size=(n_patients, 4))
    has_diabetes = rng.random(n_patients) < 0.2
    log_odds = levels @ [0.8, 0.6, -0.5, 1.0] + 0.9 * has_diabetes - 2.4
    is_ill = log_odds + rng.logistic(size=n_patients) > 0
    patient = np.repeat(np.arange(n_patients), n_visits)
    age, pulse, pressure, lactate = rng.normal(levels[patient], 0.1).T
    X = pd.DataFrame(
        {
            "age": (62 + 12 * age).round(),
            "pulse": (85 + 15 * pulse).round(),
            "systolic pressure": (125 + 20 * pressure).round(),
            "lactate": np.exp(0.5 + 0.4 * lactate).round(1),
            "diabetes": has_diabetes[patient],
        }
    )
    X.loc[rng.random(len(X)) < 0.2, "lactate"] = np.nan
    return X, np.where(is_ill[patient], "ill", "well"), patient


X, y, patient = draw_patients(8000, 3)
X_new, y_new, _ = draw_patients(50_000, 1)
is_ill = y_new == "ill"

# %%
# The rule
# --------
# A patient's visits are not independent. With ``groups``, whole patients are held out, and every
# limit is about a visit of a new patient. The constraints keep the points in the direction that
# a clinician expects.

directions = {"age": 1, "pulse": 1, "lactate": 1, "systolic pressure": -1}
rule = ScorecardISCA(max_rules=8, max_points=4, pos_label="ill", monotonic_cst=directions)
print(rule.fit(X, y, groups=patient).export_text())

# %%
# Discrimination and calibration
# ------------------------------
# The held-out patients limit the AUC, the Brier score and the true risk in each band, all at once.
# No limit rests on a normal approximation.

bounds = bound_metrics(rule, X, y, ["auc", "brier"], bands=True, groups=patient)
print(bounds)
print(f"AUC on new patients: {roc_auc_score(is_ill, rule.points(X_new)):.4f}")

_, (left, right) = plt.subplots(ncols=2, figsize=(10, 4.8), layout="constrained")
bounds.plot(left, kind="roc")
bounds.plot(right, kind="calibration")
plt.show()

# %%
# Ruling the illness out
# ----------------------
# The rule's own decision makes the fewest errors, and so misses many of the ill. A screen needs a
# lower cut-off, with a proof of its sensitivity. It fits a card of its own, and explains its own
# decisions.

screen = CertifiedThresholdClassifier(rule, metric="recall", target=0.95, pos_label="ill")
flagged = screen.fit(X, y, groups=patient).predict(X_new) == "ill"
print(f"sensitivity: at least {screen.metric_bound_:.3f}, truly {flagged[is_ill].mean():.3f}")
print(f"{1 - flagged.mean():.0%} of new patients are ruled out. One is flagged for:")
print(screen.explain(X_new[flagged & is_ill][:1])[0])
