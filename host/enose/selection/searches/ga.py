"""A genetic algorithm: tournaments of two, uniform crossover, mutation, and the fittest survive."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from enose.selection.fitness import Masks
from enose.selection.search import Run

MUTATION_RATE = 0.02  # of each bit: the "variation fraction" of the ARGWO paper's Table 5


def breed(parents: Masks, scores: NDArray[np.float64], rng: Generator) -> Masks:
    """As many children as parents."""
    one, other = (len(parents) * rng.random((2, 2, len(parents)))).astype(int)
    mothers, fathers = parents[np.where(scores[one] <= scores[other], one, other)]
    children = np.where(rng.random(parents.shape) < 0.5, mothers, fathers)
    return children ^ (rng.random(parents.shape) < MUTATION_RATE)


def search(run: Run, n_agents: int, n_iterations: int) -> None:
    parents = run.random_masks(n_agents)
    scores = run.score(parents)
    for _ in run.iterations(n_iterations):
        children = breed(parents, scores, run.rng)
        # A child that is worse than every parent cannot survive, so its exact score is not needed.
        everyone_scores = np.concatenate([scores, run.score(children, bound=scores.max())])
        fittest = np.argsort(everyone_scores, kind="stable")[:n_agents]
        parents, scores = np.concatenate([parents, children])[fittest], everyone_scores[fittest]
