"""The public classifiers, one a file, and their bases."""
