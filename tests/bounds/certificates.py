"""A certificate for each theorem. Together they hold every kind of record."""

from dataclasses import replace

from sklearn_isca import bounds as b
from sklearn_isca.bounds._costs import Costs
from sklearn_isca.bounds._records import Groups, OrderCheck
from sklearn_isca.bounds._subject import Subject

TALLIES = [b.ClassTally("no", 600, 60), b.ClassTally("yes", 390, 40)]
RIVALS = {"lost": [0, 30, 450], "gained": [0, 20, 50], "counts": [1, 4, 995]}
COSTS = Costs("cost matrix", (0, 1, 5, 0), (0, 0, 1, 1), (0, 1, 0, 1), (540, 60, 40, 350))
LEDGERS = {
    "full": [
        b.Choice("column", 20, times=2),
        b.Weight("cuts", 7.25),
        b.NamedRows("named rows", 3, 2, 1),
        b.Sieve.geometric(first=1, ratio=4, shells=8).node([40, 80]),
        b.DoubtfulRows("near a cut", 2),
        b.Alternatives("seeds", 5),
    ],
    "holdout": [
        b.Shortlist("models", 4, 1),
        Groups("groups", 1000, 5000),
        OrderCheck("order of the rows", 1e-6, informative=False),
        COSTS,
    ],
    "partial": [
        b.GreedyStep.from_counts("first", **RIVALS),
        b.Branches.from_counts("bits", **RIVALS),
        b.GreedyStep.from_counts("second", **RIVALS),
    ],
    "adaptive": [b.Leaves("leaves", errors=(90, 10), nats=(2.8, 3.5), named=(0, 1))],
    "compression": [b.Compression("corrections", 12, 10, 3, checkpoints=4)],
    "waiting_time": [b.WaitingTime("corrections", 12, 10, 3, position=150)],
}
CERTIFICATES = {
    method: b.certify(ledger, n_samples=1000, n_errors=100, class_tallies=TALLIES)
    for method, ledger in LEDGERS.items()
}
SUBJECT = Subject("Stump", ("depth=1",), "0.1", 5200, 2, ("age", "sex"), "ab12", "cd34", seed=7)
CERTIFICATES["holdout"] = replace(CERTIFICATES["holdout"], subject=SUBJECT)
