"""How a workflow reaches an estimator: the walk down to it, and the record of its fit."""
