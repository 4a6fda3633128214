"""Dyadic decision trees, after Nowak and Scott.

``cube`` fixes where each column is halved, and ``screening`` picks the columns of a very wide
table. ``lattice`` lists the cells that a search reaches, under one of the ``policies``.
``objectives`` value them, ``pruning`` finds the best tree among them, and ``search`` puts these
together. ``pricing`` asks the ``prior`` what the result costs.
"""
