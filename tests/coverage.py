"""Judge simulated failures of a bound."""

from scipy import stats


def most_failures(runs, delta=0.05):
    """A true bound fails more often than this in one study of a thousand."""
    return int(stats.binom.ppf(0.999, runs, delta))
