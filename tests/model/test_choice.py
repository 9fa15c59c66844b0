import numpy as np
import pytest

from enose.model.budget import Budget
from enose.model.choice import Candidate, choose, exams_for, winner
from enose.model.hyperparameters import CANDIDATES, candidates_for, fit_stages
from enose.model.mask_search import Mask, Searches
from enose.model.options import ModelOptions
from enose.model.pipeline import deploy
from enose.model.search_timer import SearchTimer
from enose.model.training_set import TrainingSet
from support.tables import planted, table_of

TARGET = Budget(60_000)


def with_day_marks(days, seed):
    """Columns 0 to 3 smell the class. The others mark each class's day, and do it more clearly."""
    rng = np.random.default_rng(seed)
    cells = np.repeat(np.arange(4 * days), 25)
    values = rng.normal(size=(len(cells), 24))
    values[np.arange(len(cells)), cells % 4] += 3
    values[:, 4:] += 10 * rng.normal(size=(4 * days, 20))[cells]
    return TrainingSet.of(table_of(values, cells % 4, cells // 4))


@pytest.mark.parametrize("seed", range(3))
def test_a_few_days_can_show_that_a_mask_has_learnt_the_day(seed):
    rows, later = with_day_marks(4, seed), with_day_marks(20, 9)
    mask, hyperparameters = choose(
        rows, Searches(ModelOptions(random_state=seed), SearchTimer()), TARGET
    )
    model = deploy(fit_stages(rows.columns(mask.columns), hyperparameters, TARGET, seed))
    assert np.mean(model.classify(later.X[:, mask.columns]).nearest == later.y) > 0.6


def erring(exams, known_permille, new_permille, fitness="separation"):
    """A candidate whose errors in the two exams are spread evenly over the rows."""
    errors = [
        np.arange(len(exam.rows)) * 389 % 1000 < permille
        for exam, permille in zip(exams, (known_permille, new_permille), strict=True)
    ]
    return Candidate(Mask(np.arange(1), fitness, (), 0.0), CANDIDATES[0], errors)


@pytest.mark.parametrize("days", [2, 3, 4])
def test_a_gain_on_known_days_does_not_excuse_failing_on_every_new_one(days):
    exams = exams_for(TrainingSet.of(planted(rows=240, groups=days)), seed=0)
    holder, steady, fickle = erring(exams, 100, 100), erring(exams, 0, 100), erring(exams, 0, 500)
    assert winner(holder, [steady], exams) is steady
    assert winner(holder, [fickle], exams) is holder


@pytest.mark.parametrize(
    ("fitness", "permille", "wins"),
    [("separation", 15, True), ("knn", 15, False), ("knn", 5, True)],
)
def test_a_mask_steered_by_errors_must_gain_a_whole_point(fitness, permille, wins):
    exams = exams_for(TrainingSet.of(planted(rows=3000, groups=5)), seed=0)
    challenger = erring(exams, permille, 100, fitness)
    assert (winner(erring(exams, 20, 100), [challenger], exams) is challenger) == wins


@pytest.mark.parametrize(
    ("repeats", "days", "voters"), [(3, 4, 5), (6, 4, 9), (10, 3, 15), (100, 2, 15), (100, 1, 5)]
)
def test_the_vote_reaches_beyond_one_days_repeats(repeats, days, voters):
    rows = TrainingSet.of(planted(rows=3 * repeats * days, groups=days))
    assert fit_stages(rows, candidates_for(rows, "auto")[0], TARGET, 0).classifier.k == voters
