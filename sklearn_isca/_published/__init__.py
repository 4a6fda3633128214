"""The sources' procedures as they are printed. They are for comparison, and guarantee nothing."""
