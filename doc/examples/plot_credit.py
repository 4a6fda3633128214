"""
A credit scorecard, from the raw table to the report and the SQL
================================================================

A lender builds a card, gives reasons for its refusals, shows a validator what it costs and how it
treats women and the young, and ships it to the database. The table is generated.
"""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit

from sklearn_isca import ErrorMonitor, ScorecardISCA, bound_metrics, write_report

rng = np.random.default_rng(0)


def applications(n, downturn=0.0):
    X = pd.DataFrame(
        {
            "debt to income": rng.beta(2, 5, n).round(2),
            "income": rng.lognormal(8, 0.5, n).round(),
            "late payments": rng.poisson(0.5, n),
            "years in job": rng.geometric(0.2, n) - 1,
            "housing": rng.choice(["owns", "rents", "with parents"], n),
        }
    )
    people = pd.DataFrame(
        {
            "sex": rng.choice(["female", "male"], n),
            "age": rng.choice(["under 25", "25 or over"], n, p=[0.15, 0.85]),
        }
    )
    risk = 5 * X["debt to income"] - np.log(X["income"] / 3000) + X["late payments"]
    risk += 0.6 * (X["housing"] == "rents") - 0.6 * np.log1p(X["years in job"]) - 3.7
    is_unstated = rng.random(n) < 0.08
    risk += 0.8 * is_unstated + 0.5 * (people["age"] == "under 25") + downturn
    X.loc[is_unstated, "income"] = np.nan
    return X, np.where(rng.random(n) < expit(risk), "default", "repay"), people


# %%
# The table goes in as it is, with its text and its missing incomes. The card never sees sex or age.
#
# The lender's scale gives 600 points at odds of 50 to 1 for repaying, and 20 more to double them.
# More income must never lower a score, and more debt never raise it. Lending to someone who
# defaults costs five times as much as turning away someone who would repay. The rows of the cost
# matrix are the true classes and its columns the predictions, both in alphabetical order.

X, y, people = applications(20_000)
card = ScorecardISCA(
    max_rules=14,
    pos_label="repay",
    scale=(600, 50, 20),
    monotonic_cst={"income": 1, "debt to income": -1},
    cost_matrix=[[0, 5], [1, 0]],
).fit(X, y)
print(card.export_text())

# %%

card.plot()
plt.show()

# %%
# An applicant who is turned down is told the main reasons, the strongest first.

refused = X[card.predict(X) == "default"].head(1)
print(f"{card.points(refused)[0]} points, and {card.threshold_} are needed:")
print(card.explain(refused)[0])

# %%
# One call gives limits that all hold together. Recall is here the share of good customers who get
# their loan. The young are few, so their limits lie further from the estimates.

metrics = ["cost", "auc", "recall"]
bounds = bound_metrics(card, X, y, metrics, by=people)
print(bounds)
bounds.plot()
plt.show()

# %%
# The report is one HTML file. It checks the certificate, and sets later applications beside the
# training rows.

X_new, y_new, _ = applications(5000)
path = Path(tempfile.mkdtemp()) / "validation.html"
write_report(card, X, y, path, metrics=metrics, bands=True, new_rows=(X_new, y_new), title="Loans")

# %%
# The database gets the very same totals. ``output="prediction"`` and ``"probability"`` work alike.

print(card.export_sql(dialect="postgres", output="points"))

# %%
# From then on, a monitor takes each month's outcomes, for a random sample of all applicants. A
# downturn begins in month 13.

monitor = ErrorMonitor(card)
for month in range(1, 25):
    X_month, y_month, _ = applications(1000, downturn=2.0 if month >= 13 else 0.0)
    if monitor.update(X_month, y_month).alarms_:
        print(f"Month {month}: the alarm sounds for {list(monitor.alarms_)}. Fit the card again.")
        break
