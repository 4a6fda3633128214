"""Users' input as typed columns. Nothing is learnt from the rows here."""
