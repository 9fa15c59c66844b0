"""The confidence and the novelty limit, set from held-out verdicts."""

from dataclasses import replace

import numpy as np

from enose.evaluation.validation import HeldOut
from enose.model.heads.confidence import Confidence
from enose.model.heads.knn import Knn
from enose.model.method import Fit
from enose.model.pipeline import Pipeline
from enose.model.training_set import Values

_TOLERANCE = 1.25  # on the share of known smells that may be `unknown`, before the limit widens


def calibrated(pipeline: Pipeline, held: HeldOut, share: float) -> tuple[Pipeline, HeldOut]:
    """The model, and the verdicts with each fold judged under the limit that the others give."""
    widening = _widening(held.novelty, share)
    named = held.novelty <= widening
    alike = named & (held.by_knn == isinstance(pipeline.classifier, Knn))
    used = alike if alike.any() else named
    pipeline = replace(
        pipeline,
        novelty=replace(pipeline.novelty, limit=pipeline.novelty.limit * widening),
        confidence=Confidence.fit(held.margin[used], held.right[used]),
    )
    limits = [_widening(held.novelty[held.fold != n], share) for n in range(held.fold.max() + 1)]
    return pipeline, replace(held, unknown=~(held.novelty <= np.array(limits)[held.fold]))


def share_worth_losing(fit: Fit, held: HeldOut) -> float:
    """The share of known smells to calibrate to, where the folds are runs of unnamed sessions."""
    limit, widening = fit.pipeline.novelty.limit, _widening(held.novelty, fit.unknown_share)
    before, after = (fit.trials.strangers_caught(limit * factor) for factor in (1, widening))
    lost, lost_after = (float(np.mean(held.novelty > factor)) for factor in (1, widening))
    if before is None or after is None or before - after <= lost - lost_after:
        return fit.unknown_share
    return lost


def _widening(novelty: Values, unknown_share: float) -> float:
    """A model's own limit runs tight on small data, since its mask has seen every training row."""
    finite = novelty[np.isfinite(novelty)]
    if not len(finite):
        return 1.0
    return max(1.0, float(np.quantile(finite, max(0.0, 1 - _TOLERANCE * unknown_share))))
