"""When each row of a foreign board was measured, which is not when USB delivered it."""

import math
import statistics
from collections import deque
from typing import NamedTuple

from enose.formats.rows import Row

ANCHOR_SPACING_S = 0.02
ANCHORS_KEPT = 256
FOLLOW_S = 5.0  # how slowly the times are drawn toward the arrivals
MIN_PAUSE_S = 0.25  # a shorter delay is put down to USB and the host
CATCH_UP_S = 0.5  # how long late rows wait for the rest of a backlog
MAX_CLOCK_LEAD_S = 5.0


class Timed(NamedTuple):
    time_s: float
    row: Row
    missed_before: int


class PeriodMeter:
    """Measures the period from the last row of each read, which is the one delayed least."""

    def __init__(self) -> None:
        self.anchors: deque[tuple[int, float]] = deque(maxlen=ANCHORS_KEPT)
        self._rows = 0
        self._next_anchor_s = -math.inf

    def add(self, rows: int, arrival_s: float) -> bool:
        """Count the rows of one read, and tell whether that gave a new anchor."""
        self._rows += rows
        is_new = arrival_s >= self._next_anchor_s
        if is_new:
            self._next_anchor_s = arrival_s + ANCHOR_SPACING_S
        else:
            self.anchors.pop()
        self.anchors.append((self._rows, arrival_s))
        return is_new

    def period_s(self) -> float | None:
        anchors = list(self.anchors)
        later = anchors[max(1, len(anchors) // 4) :]
        periods = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in zip(anchors, later, strict=False)]
        if not periods:
            return None
        # Spans with a pause or a backlog in them are left out.
        usual_s = statistics.median_low(periods)
        return statistics.fmean(each for each in periods if 0.7 < each / usual_s < 1.4)


class ArrivalClock:
    """For a board that prints no time: even steps that slowly follow the arrivals.

    Rows that come late are held back a moment. If the rest of a backlog follows, the host was
    busy and nothing is missing. If not, the board paused, and the pause is a gap.
    """

    def __init__(self, period_s: float) -> None:
        self.period_s = period_s
        self._meter = PeriodMeter()
        self._time_s: float | None = None
        self._lag_s = 0.0
        self._held: list[Row | None] = []
        self._held_arrival_s = 0.0
        self._least_delay_s = math.inf
        self._hold_until_s = 0.0
        self._missed = 0

    def stamp(self, rows: list[Row | None], arrival_s: float) -> list[Timed]:
        """Time the rows of one read, in which None stands for a damaged line."""
        if rows:
            self._held += rows
            self._held_arrival_s = arrival_s
        if not self._held:
            return []
        span_s = len(self._held) * self.period_s
        if self._time_s is None:
            self._time_s = self._held_arrival_s - span_s
        delay_s = self._held_arrival_s - (self._time_s + span_s) - self._lag_s
        if delay_s > max(MIN_PAUSE_S, 0.75 * self.period_s):
            if delay_s < self._least_delay_s - MIN_PAUSE_S / 2:
                self._least_delay_s = delay_s
                self._hold_until_s = arrival_s + CATCH_UP_S
            if arrival_s < self._hold_until_s:
                return []
            self._time_s += delay_s
            self._missed += round(delay_s / self.period_s)
            self._meter = PeriodMeter()
        return self._release(self._time_s)

    def _release(self, time_s: float) -> list[Timed]:
        rows, self._held, self._least_delay_s = self._held, [], math.inf
        span_s = len(rows) * self.period_s
        lag_s = self._held_arrival_s - (time_s + span_s)
        step_s = self.period_s * max(0.5, 1 + lag_s / max(FOLLOW_S, span_s))
        timed = []
        for row in rows:
            time_s += step_s
            if row is None:
                self._missed += 1
            else:
                timed.append(Timed(time_s, row, self._missed))
                self._missed = 0
        self._time_s, self._lag_s = time_s, max(0.0, self._held_arrival_s - time_s)
        if self._meter.add(len(rows), self._held_arrival_s) and len(self._meter.anchors) >= 16:
            self.period_s = self._meter.period_s() or self.period_s
        return timed


class ColumnClock:
    """For a board that prints its own time. The host's bridges a restart or a wrap."""

    def __init__(self, column: int, tick_s: float, period_s: float) -> None:
        self.period_s = period_s
        self._column = column
        self._tick_s = tick_s
        self._last: tuple[float, float, float] | None = None  # ticks, time, arrival

    def stamp(self, rows: list[Row | None], arrival_s: float) -> list[Timed]:
        timed = []
        for row in filter(None, rows):
            ticks, time_s, missed = row[self._column], arrival_s, 0
            if self._last is not None:
                last_ticks, last_time_s, last_arrival_s = self._last
                step_s = (ticks - last_ticks) * self._tick_s
                waited_s = max(self.period_s, arrival_s - last_arrival_s)
                if not 0 < step_s < waited_s + MAX_CLOCK_LEAD_S:
                    step_s = waited_s
                time_s = last_time_s + step_s
                missed = max(0, math.floor(step_s / self.period_s - 0.75))
            self._last = (ticks, time_s, arrival_s)
            timed.append(Timed(time_s, row, missed))
        return timed
