"""Work a certificate out again, for whoever doubts it."""
