"""Dyadic decision trees, after Nowak and Scott.

``cube`` fixes where each column is halved. ``lattice`` lists the cells that a search reaches,
under one of the rules in ``widths``. ``objectives`` value them, ``pruning`` finds the best tree
among them, ``code`` prices it, and ``search`` puts these together.
"""
