"""The greedy tree: its prior, growth and pruning, and the partial search tree."""
