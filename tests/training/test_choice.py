import numpy as np
import pytest

from enose.export.deployed import deploy
from enose.training.choice import Candidate, _displaces, choose, exams_for
from enose.training.options import TrainOptions
from enose.training.recipes import Target, fit_recipe, recipes_for
from enose.training.rows import Rows
from enose.training.searches import Searches
from support.tables import planted, table_of

TARGET = Target(60_000)


def with_day_marks(days, seed):
    """Columns 0 to 3 smell the class. The others mark each class's day, and do it more clearly."""
    rng = np.random.default_rng(seed)
    cells = np.repeat(np.arange(4 * days), 25)
    values = rng.normal(size=(len(cells), 24))
    values[np.arange(len(cells)), cells % 4] += 3
    values[:, 4:] += 10 * rng.normal(size=(4 * days, 20))[cells]
    return Rows.of(table_of(values, cells % 4, cells // 4))


@pytest.mark.parametrize("seed", range(3))
def test_a_few_days_can_show_that_a_mask_has_learnt_the_day(seed):
    rows, later = with_day_marks(4, seed), with_day_marks(20, 9)
    mask, recipe = choose(rows, Searches(TrainOptions(seed=seed)), TARGET)
    model = deploy(fit_recipe(rows.columns(mask.columns), recipe, TARGET, seed))
    assert np.mean(model.classify(later.values[:, mask.columns]).nearest == later.classes) > 0.6


@pytest.mark.parametrize("days", [2, 3, 4])
def test_a_gain_on_known_days_does_not_excuse_failing_on_every_new_one(days):
    rows = Rows.of(planted(rows=240, groups=days))
    exams = exams_for(rows, seed=0)
    none, some, many = (np.arange(240) % 10 < tenths for tenths in (0, 1, 5))
    holder = Candidate(None, None, [some, some])
    assert _displaces(Candidate(None, None, [none, some]), holder, exams)
    assert not _displaces(Candidate(None, None, [none, many]), holder, exams)


@pytest.mark.parametrize(
    ("repeats", "days", "voters"), [(3, 4, 5), (6, 4, 9), (10, 3, 15), (100, 2, 15), (100, 1, 5)]
)
def test_the_vote_reaches_beyond_one_days_repeats(repeats, days, voters):
    rows = Rows.of(planted(rows=3 * repeats * days, groups=days))
    assert fit_recipe(rows, recipes_for(rows, "auto")[0], TARGET, 0).classifier.k == voters
