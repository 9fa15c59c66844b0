"""Windows on a stream: when they open and close, and each track's readings in one.

A track is one channel on one scale, R or log(R). Two windows fill at once, half a window apart,
so that no sample has to be kept.
"""

from math import isfinite

from enose_shared.portable import Micros, const, micropython
from enose_shared.timing import Plan, is_enough, is_last

NO_LANE = const(2)


class Step:
    """The reading at hand in one window. All of its tracks share one."""

    is_open: bool
    time_us: Micros  # since the window's first sample
    response: float  # since the track's first reading: differences keep a single float's digits


class Track:
    count: int
    first: float
    sum: float  # of the responses
    due_us: Micros  # a reading after this ends a hole
    lost_us: Micros  # how much of the time up to the last reading is not covered


def tick(first: Step, second: Step, plan: Plan, tick_us: Micros, overlap: bool) -> int:
    """Advance both lanes by one sample. Returns the lane, 0 or 1, that it opens, or NO_LANE."""
    if tick_us < 0:  # the clock was restarted
        first.is_open = second.is_open = False
    if second.is_open:
        second.time_us += tick_us
    if not first.is_open:
        first.is_open = True
        first.time_us = 0
        return 0
    first.time_us += tick_us
    if (
        overlap
        and not second.is_open
        and first.time_us >= (plan.window_us - plan.period_us + 1) >> 1
    ):
        second.is_open = True
        second.time_us = 0
        return 1
    return NO_LANE


def close_if_full(step: Step, plan: Plan) -> bool:
    closes = step.is_open and is_last(step.time_us, plan.window_us, plan.period_us)
    if closes:
        step.is_open = False
    return closes


def start_track(track: Track) -> None:
    track.count = track.lost_us = 0
    track.due_us = -1
    track.first = track.sum = 0.0


@micropython.native
def add_reading(track: Track, step: Step, plan: Plan, scaled: float) -> bool:
    """Take a reading or its log, and describe it in `step`. False if it is of no use."""
    time_us = step.time_us
    if time_us >= plan.window_us or not isfinite(scaled):
        return False
    if time_us > track.due_us:  # the first reading, or one after a hole, covers one period
        if track.count == 0:
            track.first = scaled
            track.due_us = plan.hole_us
        track.lost_us += time_us - (track.due_us - plan.hole_us) - plan.period_us
    track.due_us = time_us + plan.hole_us
    track.count += 1
    step.response = response = scaled - track.first
    track.sum += response
    return True


def is_covered(track: Track, step: Step, plan: Plan, final_us: Micros) -> bool:
    """Whether there were readings enough for a feature. It is called as a cycle's is."""
    return is_enough(track.due_us - plan.hole_us - track.lost_us, final_us)
