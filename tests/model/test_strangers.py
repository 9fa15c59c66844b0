from dataclasses import replace

import numpy as np
import pytest

from enose.evaluation.diagnostics import diagnostics
from enose.jobs.training import train_model
from support.tables import planted, table_of

SMELLS, KNOWN, DAYS = 24, 4, 6


def smells(drift, gap, days=range(DAYS), seed=0, rows_a_day=15):
    """Known smells and strangers. Each lies somewhere else each day, by `drift`."""
    world = np.random.default_rng(1)
    places = gap * world.normal(size=(SMELLS, 8)) + drift * world.normal(size=(100, SMELLS, 8))
    groups, classes = (
        each.ravel()
        for each in np.meshgrid(days, np.arange(rows_a_day * SMELLS) % SMELLS, indexing="ij")
    )
    noise = np.random.default_rng(seed).normal(size=(len(groups), 8))
    table = table_of(places[groups, classes] + noise, classes, groups)
    return table.rows(classes < KNOWN), table.rows(classes >= KNOWN)


def share_unknown(outcome, table):
    columns = [table.names.index(name) for name in outcome.deployed.features]
    return outcome.deployed.classify(table.values[:, columns]).unknown.mean()


def warnings_of(outcome):
    return " ".join(each.text for each in diagnostics(outcome.result) if each.warning)


def test_smells_far_apart_need_no_strict_limit():
    known, stranger = smells(drift=1, gap=20)
    outcome = train_model(known)
    assert share_unknown(outcome, smells(1, 20, range(DAYS, 100))[0]) < 0.1
    assert share_unknown(outcome, stranger) > 0.85
    assert outcome.result.strangers_caught > 0.8
    assert "unknown" not in warnings_of(outcome)


def test_room_between_the_smells_goes_to_the_known_ones():
    known, stranger = smells(drift=1, gap=40)
    roomy, exact = (train_model(known, unknown_share=s) for s in (None, 0.04))
    rougher_days = smells(4, 40, range(DAYS, 100))[0]
    assert share_unknown(roomy, rougher_days) < share_unknown(exact, rougher_days) - 0.2
    assert share_unknown(roomy, stranger) > 0.85


def test_days_nearly_as_far_apart_as_smells_get_a_strict_limit_unless_a_share_is_given():
    (known, stranger), later = smells(drift=3, gap=5), smells(3, 5, range(DAYS, 100))[0]
    strict, lenient = (train_model(known, unknown_share=s) for s in (None, 0.04))
    assert share_unknown(strict, stranger) > share_unknown(lenient, stranger) + 0.2
    assert share_unknown(strict, smells(3, 5, seed=1)[0]) < 0.05
    assert share_unknown(lenient, later) < 0.1 < share_unknown(strict, later) < 0.4
    assert strict.result.unknown_share == pytest.approx(share_unknown(strict, later), abs=0.15)


def test_a_long_table_in_order_of_time_catches_strangers_though_it_names_no_days():
    known, stranger = smells(drift=3, gap=5, rows_a_day=100)
    bare = replace(known, groups=None)
    strict, lenient = (train_model(bare, unknown_share=s) for s in (None, 0.04))
    assert share_unknown(strict, stranger) > share_unknown(lenient, stranger) + 0.2
    assert share_unknown(strict, smells(3, 5, seed=1)[0]) < 0.06


def test_a_larger_share_catches_more_after_one_session():
    known, stranger = smells(drift=0, gap=3, days=[0])
    caught = [
        share_unknown(train_model(known, unknown_share=share), stranger) for share in (0, 0.5)
    ]
    assert caught[1] > caught[0] + 0.3


def test_smells_that_overlap_are_warned_of_and_two_classes_leave_none_to_spare():
    assert "expect a new smell" in warnings_of(train_model(planted(gap=1.5)))
    assert train_model(planted(classes=2)).result.strangers_caught is None
