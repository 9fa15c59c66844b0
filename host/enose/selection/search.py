"""The one search loop. A search is a function of a `Run` that holds only its update rule."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from enose.selection.fitness import Interrupted, Masks, Scores
from enose.selection.limits import Limits

N_LEADERS = 3


class Scorer(Protocol):
    """What a search needs of a fitness. `Fitness.scores` explains the arguments."""

    n_features: int

    def scores(
        self,
        masks: ArrayLike,
        bound: ArrayLike = ...,
        best: int | None = ...,
        *,
        best_of_batch: bool = ...,
        deadline_s: float = ...,
    ) -> Scores: ...


@dataclass(frozen=True)
class SearchResult:
    mask: Masks
    score: float
    convergence: Scores  # the best score so far, after each iteration
    n_evaluations: int  # masks proposed, repeats included
    interrupted: bool


class Run:
    """What a search works with: it scores masks, keeps them within limits and remembers the best.

    `leaders` are the three best different masks so far, best first (the best again, with an
    infinite score, while there are fewer). `leader_positions` are their `priority` rows.
    """

    def __init__(
        self, fitness: Scorer, rng: np.random.Generator, limits: Limits, deadline_s: float
    ) -> None:
        self.fitness = fitness
        self.rng = rng
        self.limits = limits
        self.n_features = fitness.n_features
        self.n_evaluations = 0
        self.convergence: list[float] = []
        self.deadline_s = deadline_s
        # One tuple, so that Ctrl-C can't leave a score beside another score's mask.
        self._best = (math.inf, np.zeros(self.n_features, np.bool_))
        self.forget_leaders()

    @property
    def best_score(self) -> float:
        return self._best[0]

    @property
    def best_mask(self) -> Masks:
        return self._best[1]

    def forget_leaders(self) -> None:
        """Let the next masks lead, as after a restart. The best so far is kept."""
        self.leaders = np.zeros((N_LEADERS, self.n_features), np.bool_)
        self.leader_positions = np.zeros((N_LEADERS, self.n_features), np.float32)
        self.leader_scores = np.full(N_LEADERS, np.inf)

    def iterations(self, count: int) -> Iterator[int]:
        """Count from 0, and record the best score after each iteration."""
        for iteration in range(count):
            yield iteration
            self.convergence.append(self.best_score)

    def random_masks(self, count: int) -> Masks:
        return self.rng.integers(2, size=(count, self.n_features), dtype=np.bool_)

    def score(
        self,
        masks: Masks,
        bound: ArrayLike = math.inf,
        best: int | None = None,
        priority: NDArray | None = None,
        *,
        best_of_batch: bool = False,
    ) -> Scores:
        """Mend `masks` in place (see `Limits.mend`), and score them (see `Fitness.scores`)."""
        if time.monotonic() > self.deadline_s and self.best_score < math.inf:
            raise KeyboardInterrupt
        self.limits.mend(masks, priority, self.rng)
        positions = masks if priority is None else priority
        try:
            scores = self.fitness.scores(
                masks, bound, best, best_of_batch=best_of_batch, deadline_s=self.deadline_s
            )
        except Interrupted as interruption:
            self.n_evaluations += int(np.isfinite(interruption.scores).sum())
            self._promote(masks, interruption.scores, positions)
            raise
        self.n_evaluations += len(masks)
        self._promote(masks, scores, positions)
        return scores

    def score_for_leaders(
        self, masks: Masks, priority: NDArray | None = None, *, best_of_batch: bool = False
    ) -> Scores:
        """Score only far enough to update the leaders and, if asked, find the batch's best."""
        return self.score(
            masks, self.leader_scores[-1], N_LEADERS, priority, best_of_batch=best_of_batch
        )

    def _promote(self, masks: Masks, scores: Scores, positions: NDArray) -> None:
        """Of equal scores, the one found first leads."""
        for agent in np.argsort(scores, kind="stable"):
            mask, score = masks[agent], scores[agent]
            if score >= self.leader_scores[-1]:
                return
            if score < self.best_score:
                self._best = (float(score), mask.copy())
            if (self.leaders == mask).all(axis=1).any():
                continue
            if self.leader_scores[0] == math.inf:
                self.leaders[:], self.leader_positions[:] = mask, positions[agent]
            place = np.searchsorted(self.leader_scores, score, side="right")
            for ranked, new in (
                (self.leaders, mask),
                (self.leader_positions, positions[agent]),
                (self.leader_scores, score),
            ):
                ranked[place + 1 :] = ranked[place:-1]
                ranked[place] = new


def run_search(
    rule: Callable[[Run], None],
    fitness: Scorer,
    *,
    seed: int | np.random.Generator | None = None,
    limits: Limits | None = None,
    time_limit_s: float | None = None,
) -> SearchResult:
    """Run a search to its end, or until Ctrl-C or the time limit, and return the best so far."""
    deadline_s = math.inf if time_limit_s is None else time.monotonic() + time_limit_s
    run = Run(fitness, np.random.default_rng(seed), limits or Limits(), deadline_s)
    interrupted = False
    try:
        rule(run)
    except KeyboardInterrupt:
        if run.best_score == math.inf:
            raise
        interrupted = True
    return SearchResult(
        run.best_mask, run.best_score, np.array(run.convergence), run.n_evaluations, interrupted
    )
