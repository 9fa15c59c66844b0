"""From training rows to one model: select, choose, fit, and set the limit for `unknown`."""

from dataclasses import dataclass, replace

from enose.export.fitted import Fitted
from enose.training.choice import choose
from enose.training.recipes import Recipe, Target, fit_recipe
from enose.training.rows import Rows
from enose.training.searches import Mask, Searches
from enose.training.strangers import Trials


@dataclass(frozen=True)
class Fit:
    fitted: Fitted
    mask: Mask
    unknown_share: float  # of a new group, that its limit was set for
    trials: Trials

    @property
    def rows(self) -> Rows:
        """What it was fitted to, in the columns of the mask."""
        return self.trials.rows

    @property
    def recipe(self) -> Recipe:
        return self.trials.recipe


def fit_model(rows: Rows, searches: Searches, target: Target, share: float | None = None) -> Fit:
    """Everything that learns from data happens here, so validation can repeat all of it.

    A fold is handed the `share` for `unknown` that the final model chose.
    """
    seed, asked = searches.options.seed, searches.options.unknown_share
    mask, recipe = choose(rows, searches, target)
    kept = rows.columns(mask.columns)
    fitted = fit_recipe(kept, recipe, target, seed, landmarks=True)
    trials = Trials(kept, fitted.embedding, recipe, target, seed)
    if share is None:
        share = trials.best_share() if asked is None else asked
    limit = trials.limit(share)
    if asked is None:
        limit = max(limit, trials.harmless_limit())
    return Fit(replace(fitted, unknown_distance=limit), mask, share, trials)
