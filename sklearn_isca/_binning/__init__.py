"""The code book that the reference rows give, and the rows in its bins."""
