"""A fitted model as SQL, or as one of scikit-learn's own."""
