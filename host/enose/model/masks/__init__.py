"""Choosing the mask: the candidates, the fitness, the searches, and the cut to suit a board."""
