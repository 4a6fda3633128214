"""Questions about a method rather than a model: comparisons, planning, the sources' bounds."""
