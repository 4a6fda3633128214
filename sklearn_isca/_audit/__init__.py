"""Limits on other metrics than the error, from the training rows or from new ones."""
