"""The confidence and the limit for `unknown`, set from held-out verdicts."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from enose.export.fitted import Fitted, Knn
from enose.training.fitting import Fit
from enose.training.rows import Values
from enose.training.validation import HeldOut

_CURVE_STEPS = 10
_TOLERANCE = 1.25  # on the share of known smells that may be `unknown`, before the limit widens


def calibrated(fitted: Fitted, held: HeldOut, unknown_share: float) -> Fitted:
    widening = _widening(held.remoteness, unknown_share)
    named = held.remoteness <= widening
    alike = named & (held.by_knn == isinstance(fitted.classifier, Knn))
    used = alike if alike.any() else named
    return replace(
        fitted,
        unknown_distance=fitted.unknown_distance * widening,
        confidence_curve=confidence_curve(held.margin[used], held.right[used]),
    )


def share_worth_losing(fit: Fit, held: HeldOut) -> float:
    """The share of known smells to calibrate to, where the folds are runs of unnamed sessions.

    They show drift, and a limit wide enough for that may name more strangers than known smells.
    """
    limit, widening = fit.fitted.unknown_distance, _widening(held.remoteness, fit.unknown_share)
    before, after = (fit.trials.strangers_caught(limit * factor) for factor in (1, widening))
    lost, lost_after = (float(np.mean(held.remoteness > factor)) for factor in (1, widening))
    if before is None or after is None or before - after <= lost - lost_after:
        return fit.unknown_share
    return lost


def share_called_unknown(held: HeldOut, unknown_share: float) -> float:
    """Each fold is judged under the limit that the other folds give."""
    limits = [
        _widening(held.remoteness[held.fold != fold], unknown_share)
        for fold in range(held.fold.max() + 1)
    ]
    return float(np.mean(~(held.remoteness <= np.array(limits)[held.fold])))


def confidence_curve(margins: Values, right: np.ndarray) -> tuple[float, ...]:
    """The share that was right at each margin, never falling, and never sure on few rows."""
    if not len(margins):
        return (0.5, 0.5)
    steps, numbers = np.unique(np.rint(margins * _CURVE_STEPS), return_inverse=True)
    counts = np.bincount(numbers) + 1
    shares = isotonic_regression((np.bincount(numbers, right) + 0.5) / counts, weights=counts).x
    return tuple(np.interp(np.arange(_CURVE_STEPS + 1), steps, shares).tolist())


def _widening(remoteness: Values, unknown_share: float) -> float:
    """A model's own limit runs tight on small data, since its mask has seen every training row."""
    finite = remoteness[np.isfinite(remoteness)]
    if not len(finite):
        return 1.0
    return max(1.0, float(np.quantile(finite, max(0.0, 1 - _TOLERANCE * unknown_share))))
