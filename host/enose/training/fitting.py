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
    rows: Rows  # in the columns of the mask
    mask: Mask
    recipe: Recipe
    unknown_share: float  # of a new group, that its limit was set for
    trials: Trials


def fit_model(
    rows: Rows, searches: Searches, target: Target, unknown_share: float | None = None
) -> Fit:
    """Everything that learns from data happens here, so validation can repeat all of it."""
    seed = searches.options.seed
    mask, recipe = choose(rows, searches, target)
    kept = rows.columns(mask.columns)
    fitted = fit_recipe(kept, recipe, target, seed, landmarks=True)
    trials = Trials(kept, fitted.embedding, recipe, target, seed)
    share = trials.best_share() if unknown_share is None else unknown_share
    limit = trials.limit(share)
    if searches.options.unknown_share is None:
        limit = max(limit, trials.harmless_limit())
    return Fit(replace(fitted, unknown_distance=limit), kept, mask, recipe, share, trials)
