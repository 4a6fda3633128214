"""
A screening test with repeated patients and referral
====================================================

A clinic has four visits of each of 4,000 patients, and wants two things from a blood panel: a
screen that finds at least 95% of the ill, and a diagnosis that errs at most 5% of the time and
refers the unclear cases to a doctor, each with 99% confidence. The table is generated, so new
patients can show the truth.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from sklearn_isca import CertifiedThresholdClassifier, SelectiveClassifier

rng = np.random.default_rng(0)


def draw_patients(n_patients, n_visits):
    """Each patient has their own level of eight markers, which varies little between visits."""
    is_ill = rng.random(n_patients) < 0.3
    levels = rng.normal(size=(n_patients, 8)) + np.outer(is_ill, [1.5, 1, 0.7, 0, 0, 0, 0, 0])
    patient = np.repeat(np.arange(n_patients), n_visits)
    X = pd.DataFrame(rng.normal(levels[patient], 0.1)).add_prefix("marker ")
    return X, np.where(is_ill[patient], "ill", "well"), patient


X, y, patient = draw_patients(4000, 4)
X_new, y_new, _ = draw_patients(20_000, 1)
forest = ExtraTreesClassifier(30, min_samples_leaf=3)

# %%
# The screen
# ----------
# A patient's visits are not independent. Without ``groups``, the forest recognises the held-out
# visits from the other visits of the same patients, and the stated recall is false. With them,
# whole patients are held out, and the statement is about a visit of a new patient.

for name, groups in {"without groups": None, "with groups": patient}.items():
    screen = CertifiedThresholdClassifier(
        forest, metric="recall", target=0.95, pos_label="ill", delta=0.01
    )
    flagged = screen.fit(X, y, groups=groups).predict(X_new) == "ill"
    print(
        f"{name}: recall is stated as at least {screen.metric_bound_:.3f}, and is "
        f"{flagged[y_new == 'ill'].mean():.3f}; {flagged.mean():.0%} of new patients are flagged"
    )

# %%
# The diagnosis
# -------------
# Over all patients the forest errs far more than 5% of the time. It can stand behind the clear
# cases, and the clinic can plan for the rest.

diagnosis = SelectiveClassifier(forest, max_error=0.05, delta=0.01).fit(X, y, groups=patient)
accepted, wrong = diagnosis.accepts(X_new), diagnosis.predict(X_new) != y_new
print(f"error on all: at most {diagnosis.generalization_bound_:.3f}, truly {wrong.mean():.3f}")
print(f"error on the accepted: at most 0.050, truly {wrong[accepted].mean():.3f}")
print(f"referred: at most {1 - diagnosis.coverage_bound_:.0%}, truly {1 - accepted.mean():.0%}")

# %%
# The certified choice lies a little short of where the true error reaches 5%. More patients would
# close the gap.

order = np.argsort(-diagnosis.predict_proba(X_new).max(axis=1), kind="stable")
counts = np.arange(1, len(order) + 1)
_, ax = plt.subplots(layout="constrained")
ax.plot((counts / len(order))[200:], (wrong[order].cumsum() / counts)[200:], label="new patients")
ax.axhline(0.05, color="grey", linestyle="--", label="max_error")
ax.plot(accepted.mean(), wrong[accepted].mean(), "o", label="certified choice")
ax.set(xlabel="share of patients accepted, clearest first", ylabel="error among the accepted")
ax.legend()
plt.show()
