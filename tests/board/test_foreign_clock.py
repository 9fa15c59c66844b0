"""Rates, times and column roles, from made-up arrival times."""

from contextlib import suppress
from itertools import groupby

import numpy as np
import pytest

from enose.board.foreign.row_clock import ArrivalClock
from enose.board.foreign.survey import Surveyor
from enose.errors import EnoseError


def noisy(row):
    return f"{300 + row * 7 % 5},{500 + row * 3 % 7}"


def surveyed(arrivals_s, line_of=noisy, seconds=None, channels=None):
    """The survey at the moment that it has heard enough."""
    heard, slack_s = [], np.median(np.diff(arrivals_s)) / 2
    for arrival_s, rows in groupby(enumerate(arrivals_s), key=lambda each: each[1]):
        heard += [(arrival_s, line_of(row)) for row, _ in rows]
        survey = None
        with suppress(EnoseError):  # as when listening, a doubt may pass
            survey = Surveyor(channels=channels).survey(heard, opened_s=0)
        if survey and any(survey.is_enough(arrival_s + s, seconds) for s in (0, slack_s)):
            return survey
    raise AssertionError("the survey never ended")


def stamped(clock, arrivals_s, line_of=noisy):
    timed = []
    for arrival_s, rows in groupby(enumerate(arrivals_s), key=lambda each: each[1]):
        timed += clock.stamp([tuple(map(float, line_of(r).split(","))) for r, _ in rows], arrival_s)
    timed += clock.stamp([], arrivals_s[-1] + 1)
    return np.array([each.time_s for each in timed]), sum(each.missed_before for each in timed)


def delivered(true_s, batch_s):
    """When USB hands the rows over: in batches, each a little late."""
    batch = np.ceil(true_s / batch_s - 1e-9).astype(int)
    return batch * batch_s + np.random.default_rng(0).uniform(0, 0.004, batch.max() + 1)[batch]


@pytest.mark.parametrize(
    ("rate_hz", "batch_s"), [(0.1, 0.016), (1, 0.016), (18.5, 0.1), (20, 0.5), (1000, 0.016)]
)
def test_batching_distorts_neither_rate_nor_times(rate_hz, batch_s):
    true_s = 7 + np.arange(3000) / rate_hz
    arrivals_s = delivered(true_s, batch_s)
    clock = surveyed(arrivals_s).new_clock()
    assert 1 / clock.period_s == pytest.approx(rate_hz, rel=0.05)
    time_s, missed = stamped(clock, arrivals_s)
    assert missed == 0
    assert np.diff(time_s) == pytest.approx(np.diff(true_s), rel=0.07)
    assert time_s[-1] - time_s[0] == pytest.approx(true_s[-1] - true_s[0], rel=0.01)


def test_a_busy_host_makes_no_gap():
    true_s = np.arange(1000) / 100
    arrivals_s = true_s.copy()
    arrivals_s[300:600] = 5.99 + np.arange(300) // 50 * 0.001  # a backlog, in several reads
    time_s, missed = stamped(ArrivalClock(0.01), arrivals_s)
    assert missed == 0
    assert time_s == pytest.approx(true_s, abs=0.02)


@pytest.mark.parametrize(("rate_hz", "lost"), [(100, 200), (1, 1), (0.1, 2)])
def test_a_pause_of_the_board_is_a_gap_and_is_not_filled(rate_hz, lost):
    true_s = np.delete(np.arange(600), range(300, 300 + lost)) / rate_hz
    time_s, missed = stamped(ArrivalClock(1 / rate_hz), true_s)
    assert missed == lost
    assert time_s == pytest.approx(true_s, abs=1e-6)


def test_a_damaged_line_keeps_its_place_in_time():
    timed = ArrivalClock(0.1).stamp([(1.0,), None, (2.0,)], 5.0)
    assert [each.time_s for each in timed] == pytest.approx([4.8, 5.0])
    assert [each.missed_before for each in timed] == [0, 1]


@pytest.mark.parametrize("ticks_per_s", [1, 1e3, 1e6])
def test_the_boards_own_clock_times_the_rows_across_a_lost_line_and_a_restart(ticks_per_s):
    true_s = np.delete(np.arange(200) * 0.1 + np.arange(200) % 2 * 0.01, 100)
    board_s = np.where(true_s < 14.95, true_s + 40, true_s - 14.9)

    def line_of(row):
        return f"{board_s[row] * ticks_per_s:.3f},{noisy(row)}"

    arrivals_s = delivered(true_s, 0.016)
    survey = surveyed(arrivals_s, line_of)
    assert survey.choose(()) == {"ch2": 1, "ch3": 2}
    time_s, missed = stamped(survey.new_clock(), arrivals_s, line_of)
    assert missed == 1
    assert time_s[:149] - time_s[0] == pytest.approx(true_s[:149], abs=1e-6)
    assert time_s - time_s[0] == pytest.approx(true_s, abs=0.03)


@pytest.mark.parametrize(
    ("rate_hz", "line_of", "channels"),
    [
        (10, lambda row: f"{row},{noisy(row)}", ["ch2", "ch3"]),
        (10, lambda row: f"{5510 + 10 * row},{noisy(row)}", ["ch2", "ch3"]),
        (10, lambda row: f"{noisy(row)},{row * 100 + row % 2}", ["ch1", "ch2"]),
        (10, lambda row: f"{40 + row // 10},{noisy(row)}", ["ch2", "ch3"]),
        (10, lambda row: f"{1740050753 + row // 10},{noisy(row)}", ["ch2", "ch3"]),
        (0.1, lambda row: f"{row},{noisy(row)}", ["ch2", "ch3"]),
        (0.1, lambda row: f"{noisy(row)},{row * 10003}", ["ch1", "ch2"]),
        (10, lambda row: f"t:{row},MQ2:{row % 3},Temp:21,RH:40", ["MQ2"]),
        # Sensors that are warming up.
        (0.1, lambda row: f"{300 + 50 * row + row * row},{500 - row % 2}", ["ch1", "ch2"]),
        (10, lambda row: f"{300 + 2 * row},{500 + 3 * row}", ["ch1", "ch2"]),
    ],
)
def test_clocks_counters_and_climate_are_no_channels(rate_hz, line_of, channels):
    survey = surveyed(np.arange(100) / rate_hz, line_of)
    assert list(survey.choose(())) == channels


def test_columns_are_matched_to_those_of_a_dataset():
    arrivals_s = np.arange(100) / 10
    assert surveyed(arrivals_s).choose(("MQ2", "MQ3")) == {"MQ2": 0, "MQ3": 1}
    named = surveyed(arrivals_s, lambda row: "B2:1 A1:2 temp:3")
    assert list(named.choose(("A1", "B2")).items()) == [("A1", 1), ("B2", 0)]
    assert list(named.choose(("X", "Y"))) == ["B2", "A1"]
    assert list(
        surveyed(arrivals_s, lambda row: "B2:1 A1:2 temp:3", channels="temp,1").choose(())
    ) == ["temp", "B2"]


def test_a_board_with_no_gas_column_is_refused():
    with pytest.raises(EnoseError, match="`channels`"):
        surveyed(np.arange(100) / 10, lambda row: "temp:21 humidity:40").choose(())


def test_a_countdown_is_not_taken_for_the_readings():
    def line_of(row):
        return f"Warming up: {20 - row}" if row < 20 else noisy(row)

    assert surveyed(np.arange(100.0), line_of).sheet.names == ["ch1", "ch2"]


@pytest.mark.parametrize("seconds", [None, 1])
@pytest.mark.parametrize("stale_s", [[0.01] * 5, [0.01, 0.11, 0.21, 0.31]])
def test_rows_from_before_a_reset_are_dropped(stale_s, seconds):
    survey = surveyed([*stale_s, *(2.4 + np.arange(100) / 10)], seconds=seconds)
    assert survey.batches[0][0] == 2.4
    assert survey.measured_period_s == pytest.approx(0.1)


def test_the_first_row_of_a_slow_board_is_not():
    assert surveyed(0.5 + 10 * np.arange(10)).batches[0][0] == 0.5
