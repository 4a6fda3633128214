"""Learners that pick a mistake at random and correct it (Gat, section 9).

``loop`` runs them all. A learner is a state and a correction: ``perceptron``, ``neighbor``,
``refit``.
"""
