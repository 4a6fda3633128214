"""Fitted classifiers: what predicts, apart from how it was found."""
