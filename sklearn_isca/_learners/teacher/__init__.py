"""A teacher labels made-up rows, and the greedy tree learns from them beside the real ones."""
