"""The limit for `unknown`, from how far known smells and strangers lie from a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from enose.features.compiled import on_all_cores
from enose.model.budget import Budget
from enose.model.choice import Exam, exams_for, in_time
from enose.model.embedding import LEAST_DRIFT, Embedding, typical_move
from enose.model.hyperparameters import Hyperparameters, fit_stages
from enose.model.options import STRICT_UNKNOWN_SHARE, USUAL_UNKNOWN_SHARE
from enose.model.pipeline import deploy
from enose.model.training_set import TrainingSet, Values
from enose.selection.splits import Split

_NO_DRIFT = 1e-6  # but not 0, or a class of identical rows would allow no other
_EARLY_DRIFT = 0.4  # of the allowance. Beyond that, `unknown` is a fair call to recalibrate
_RAREST_DRIFT = 0.001  # a share of 0 would ask for an endless limit
_CLEARANCE = 4  # how many times farther than a harmless limit nine in ten stand-ins lie
_MOST_ROWS = 3_000
_MOST_FITS = 6


@dataclass(frozen=True)
class Trials:
    """Refits of one model to parts of its rows, each measuring the distance to the rest."""

    rows: TrainingSet
    embedding: Embedding
    hyperparameters: Hyperparameters
    budget: Budget
    seed: int

    def limit(self, share: float) -> float:
        """The distance that this share of a new group exceeds, as measured or as drift would."""
        drift = _NO_DRIFT
        if in_time(self.rows, self.budget):
            drift = max(LEAST_DRIFT, _EARLY_DRIFT * self.hyperparameters.drift(self.rows))
        move = typical_move(self.embedding, self.rows, drift)
        reach = -move * ndtri(max(share, _RAREST_DRIFT) / 2)
        projection = self.embedding.projection
        spread = len(self.rows.features) if projection is None else projection.shape[1]
        stretch = 1 + (reach**2 - move**2) / (2 * spread)  # the typical move is part of the spread
        return float(max(reach * stretch, np.quantile(self._of_new_groups, 1 - share)))

    def best_share(self) -> float:
        """The usual share, unless a strict limit catches more strangers than it loses known smells.

        Even the strict one loses no more than the usual share of the groups that were trained on.
        """
        if self.rows.groups_per_class == 1 or not self._of_strangers:
            return USUAL_UNKNOWN_SHARE
        at_home = np.quantile(self._of_exam(self._exams[0]), 1 - USUAL_UNKNOWN_SHARE)
        strict = float(np.mean(self._of_new_groups > at_home))
        strict = min(max(strict, USUAL_UNKNOWN_SHARE), STRICT_UNKNOWN_SHARE)
        gain = self._caught(self.limit(strict)) - self._caught(self.limit(USUAL_UNKNOWN_SHARE))
        return strict if gain > strict - USUAL_UNKNOWN_SHARE else USUAL_UNKNOWN_SHARE

    def harmless_limit(self) -> float:
        """One so far short of nearly all strangers that known smells may as well have the room."""
        if not self._of_strangers:
            return 0.0
        return float(np.quantile(np.concatenate(self._of_strangers), 0.1)) / _CLEARANCE

    def strangers_caught(self, limit: float) -> float | None:
        """The mean share of a left-out class beyond this limit. None with two classes."""
        return self._caught(limit) if self._of_strangers else None

    def _caught(self, limit: float) -> float:
        return float(np.mean([np.mean(each > limit) for each in self._of_strangers]))

    @cached_property
    def _exams(self) -> list[Exam]:
        return exams_for(self.rows, self.seed)

    @cached_property
    def _of_new_groups(self) -> Values:
        """Of new recordings, where there are no groups to hold out."""
        if len(self.rows) == len(self.rows.labels):
            return np.ones(1)
        return self._of_exam(self._exams[-1])

    @cached_property
    def _of_strangers(self) -> list[Values]:
        """Training has no strangers, so each class stands in for one."""
        if len(self.rows.labels) < 3:
            return []
        rows = self.rows.at_most(_MOST_ROWS, self.seed)
        turns = rows.y % _MOST_FITS
        splits = [
            (np.flatnonzero(turns != n), np.flatnonzero(turns == n)) for n in np.unique(turns)
        ]
        return self._distances(rows, splits)

    def _of_exam(self, exam: Exam) -> Values:
        return np.concatenate(self._distances(exam.rows, exam.splits))

    def _distances(self, rows: TrainingSet, splits: list[Split]) -> list[Values]:
        def measure(split: Split) -> Values:
            training = rows.take(split[0])
            pipeline = fit_stages(
                training, self.hyperparameters, self.budget, self.seed, landmarks=True
            )
            return deploy(pipeline).classify(rows.X[split[1]]).distance

        return list(on_all_cores(measure, splits))
