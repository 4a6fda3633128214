"""The scorecard: a stepwise search for rules, their whole points, and the prior of a card."""
