"""A report on a certified model, for readers who have neither Python nor the theory."""

from .writing import write_report

__all__ = ["write_report"]
