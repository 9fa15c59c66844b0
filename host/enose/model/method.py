"""From training rows to one model: select, choose, fit, and set the limit for `unknown`."""

from dataclasses import dataclass, replace

from enose.model.budget import Budget
from enose.model.choice import choose
from enose.model.hyperparameters import Hyperparameters, fit_stages
from enose.model.mask_search import Mask, Searches
from enose.model.novelty_limit import Trials
from enose.model.pipeline import Pipeline
from enose.model.training_set import TrainingSet


@dataclass(frozen=True)
class Fit:
    pipeline: Pipeline
    mask: Mask
    unknown_share: float  # of a new group, that its limit was set for
    trials: Trials

    @property
    def data(self) -> TrainingSet:
        """What it was fitted to, in the columns of the mask."""
        return self.trials.rows

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.trials.hyperparameters


def fit_pipeline(
    rows: TrainingSet, searches: Searches, budget: Budget, share: float | None = None
) -> Fit:
    """Everything that learns from data happens here, so validation can repeat all of it.

    A fold is handed the `share` for `unknown` that the final model chose.
    """
    seed, asked = searches.options.random_state, searches.options.unknown_share
    mask, hyperparameters = choose(rows, searches, budget)
    kept = rows.columns(mask.columns)
    pipeline = fit_stages(kept, hyperparameters, budget, seed, landmarks=True)
    trials = Trials(kept, pipeline.embedding, hyperparameters, budget, seed)
    if share is None:
        share = trials.best_share() if asked is None else asked
    limit = trials.limit(share)
    if asked is None:
        limit = max(limit, trials.harmless_limit())
    return Fit(
        replace(pipeline, novelty=replace(pipeline.novelty, limit=limit)), mask, share, trials
    )
