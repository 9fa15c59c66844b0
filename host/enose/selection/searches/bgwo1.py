"""Binary grey wolf optimisation in Emary, Zawbaa and Hassanien's first form (2016)."""

from functools import partial

import numpy as np

from enose.selection.fitness import Masks
from enose.selection.searches import bgwo


def move_by_crossover(leaders: Masks, wolves: Masks, a: float, rng: np.random.Generator) -> Masks:
    """Each leader offers its bit OR bstep, and one of the three offers is drawn."""
    offers = leaders[:, None] | bgwo.binary_steps(leaders, wolves, a, rng)
    return np.choose((3 * rng.random(wolves.shape)).astype(int), offers)


search = partial(bgwo.search, move=move_by_crossover)
