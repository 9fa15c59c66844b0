"""The choice of mask and hyperparameters, by validation inside the training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from enose.features.compiled import on_all_cores
from enose.model.budget import Budget
from enose.model.hyperparameters import (
    Hyperparameters,
    candidates_for,
    fit_stages,
    room_for_vectors,
)
from enose.model.mask_search import Mask, Searches
from enose.model.pipeline import deploy
from enose.model.training_set import Indices, TrainingSet
from enose.selection.splits import Split, default_splits

# Errors on known groups can be rare, and take many rows to tell apart.
_MOST_ROWS = 10_000
_MOST_ROWS_ACROSS_GROUPS = 3_000
_ERRORS_TO_COMPARE = 500
_LEAST_ROWS = 1_500
_LEAST_ROWS_A_CLASS = 50
_CLEAR_Z = 2.0
# Falls in the error rate that are worth the steadiness given up.
_GAIN_IN_ONE_SESSION = 0.05
_GAIN_IN_MANY_SESSIONS = 0.01
_GAIN_OVER_SEPARATION = 0.01
_MOST_ROWS_OF_A_SESSION = 2_000


@dataclass(frozen=True)
class Exam:
    """Folds of some training rows, and the units whose errors are independent."""

    rows: TrainingSet
    splits: list[Split]
    units: Indices


@dataclass(frozen=True)
class Candidate:
    mask: Mask
    hyperparameters: Hyperparameters
    errors: list[NDArray[np.bool_]]  # of each row, in each exam


def exams_for(rows: TrainingSet, seed: int, most_rows: int = _MOST_ROWS) -> list[Exam]:
    """New recordings of known groups and then, where there are groups, new groups."""
    rng = np.random.default_rng(seed)
    many, few = rows.at_most(most_rows, seed), rows.at_most(_MOST_ROWS_ACROSS_GROUPS, seed)
    exams = [Exam(many, default_splits(many.y, many.recordings, rng, 3), many.recordings)]
    if rows.groups_per_class > 1:
        # No gain over four units can be clear, so a few groups would be too few as units.
        exams.append(Exam(few, default_splits(few.y, few.groups, rng, 5), few.cells))
    return exams


def choose(rows: TrainingSet, searches: Searches, budget: Budget) -> tuple[Mask, Hyperparameters]:
    """Keep the hyperparameters that is steadiest under drift, unless another is clearly better.

    Taking the best of many scores would overfit a small data set.
    """
    options = searches.options
    recipes = candidates_for(rows, options.classifier)
    first = searches.first(rows)
    if len(rows) == len(rows.labels):
        return first, recipes[0]
    exams = exams_for(rows, options.random_state)

    def examine(mask: Mask, hyperparameters: Hyperparameters) -> Candidate:
        errors = [
            _errors(mask, hyperparameters, exam, budget, options.random_state) for exam in exams
        ]
        return Candidate(mask, hyperparameters, errors)

    holder = examine(first, recipes[0])
    if (enough := _enough_rows(holder, len(rows.labels))) < len(exams[0].rows):
        exams[0] = exams_for(rows, options.random_state, enough)[0]
        holder.errors[0] = _errors(first, recipes[0], exams[0], budget, options.random_state)
    least_gain = 0.0
    if len(exams) == 1:  # no new group shows what a challenger gives up under drift
        least_gain = (
            _GAIN_IN_MANY_SESSIONS if mixes_sessions(rows, budget) else _GAIN_IN_ONE_SESSION
        )
    flawless = Candidate(first, recipes[0], [np.zeros_like(each) for each in holder.errors])
    if not _displaces(flawless, holder, exams, least_gain):
        return holder.mask, holder.hyperparameters
    entries = [
        (mask, hyperparameters)
        for mask in searches.for_challengers(rows, first)
        for hyperparameters in recipes
        if (
            hyperparameters.projection != "lda"
            or (hyperparameters is holder.hyperparameters and mask is not holder.mask)
        )
        and room_for_vectors(rows.columns(mask.columns), hyperparameters, budget)
        >= len(rows.labels)
    ]
    best = winner(holder, on_all_cores(lambda entry: examine(*entry), entries), exams, least_gain)
    return best.mask, best.hyperparameters


def winner(
    holder: Candidate, challengers: list[Candidate], exams: list[Exam], least_gain: float = 0.0
) -> Candidate:
    """Each challenger in turn must displace both the first holder and the best so far."""
    best = holder
    for challenger in challengers:
        # A mask chosen for its errors on these rows flatters its exams, and spots fewer strangers.
        over_best = 0.0 if challenger.mask.fitness == best.mask.fitness else _GAIN_OVER_SEPARATION
        if _displaces(challenger, holder, exams, least_gain) and _displaces(
            challenger, best, exams, over_best
        ):
            best = challenger
    return best


def in_time(rows: TrainingSet, budget: Budget) -> bool:
    """Whether the rows are known to come from sessions. A bare table says nothing of time."""
    return rows.grouped or budget.plan is not None


def mixes_sessions(rows: TrainingSet, budget: Budget) -> bool:
    """A bare table this long is likely to span many sessions."""
    return not in_time(rows, budget) and len(rows) > _MOST_ROWS_OF_A_SESSION


def _enough_rows(holder: Candidate, n_classes: int) -> int:
    """Common errors show in few rows, and those are the data on which an SVM is slow."""
    for_errors = _ERRORS_TO_COMPARE / max(float(holder.errors[0].mean()), 1e-9)
    return int(max(for_errors, _LEAST_ROWS, _LEAST_ROWS_A_CLASS * n_classes))


def _errors(
    mask: Mask, hyperparameters: Hyperparameters, exam: Exam, budget: Budget, seed: int
) -> NDArray[np.bool_]:
    rows = exam.rows.columns(mask.columns)
    wrong = np.zeros(len(rows), np.bool_)
    for training, test in exam.splits:
        model = deploy(fit_stages(rows.take(training), hyperparameters, budget, seed))
        wrong[test] = model.classify(rows.X[test]).nearest != rows.y[test]
    return wrong


def _displaces(
    challenger: Candidate, holder: Candidate, exams: list[Exam], least_gain: float
) -> bool:
    """Clearly better in one exam, and not clearly worse in the last, which is the hardest."""
    clear = False
    for exam, before, after in zip(exams, holder.errors, challenger.errors, strict=True):
        gains = np.bincount(exam.units, before.astype(np.float64) - after)
        gain, noise = gains.sum(), np.sqrt(np.sum(gains**2))
        clear |= gain > _CLEAR_Z * noise and gain >= least_gain * len(before)
    return bool(clear and gain >= -_CLEAR_Z * noise)
