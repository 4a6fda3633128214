"""A fitted model as one SQL expression that gives the answers of ``predict``."""
