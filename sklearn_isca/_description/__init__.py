"""A fitted model in the user's column names, units and categories."""
