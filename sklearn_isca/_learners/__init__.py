"""The learning algorithms, and the models that they return."""
