"""Learners that pick a mistake at random and correct it (Gat, section 9).

``loop`` runs them all. ``perceptron``, ``neighbor`` and ``refit`` each supply a state and a way
to correct it.
"""
