"""The sniff cycle, driven by the host for a board that has none."""

from collections import deque
from collections.abc import Callable, Iterator

from enose.board.foreign.row_clock import Timed
from enose.board.messages import Begin, Cycle, End, Message, Reading, Sample, Status
from enose_shared import climate, phases
from enose_shared import cycle as cycles
from enose_shared.onset import NO_CHANNEL, SETTLING_BLOCK_S


class HostCycle:
    """Sees every row, between recordings too, so that it knows at once if the array is settled."""

    def __init__(
        self, cycle: Cycle, channels: tuple[str, ...], rate_hz: float, next_row: Callable[[], Timed]
    ) -> None:
        self._channels = channels
        self._rate_hz = rate_hz
        self._next_row = next_row
        self._lengths_s = (cycle.baseline_s, cycle.exposure_s, cycle.recovery_s)
        self._cycle = cycles.new_cycle(
            "onset" if cycle.mode == "onset" else "timed",  # the host sees no button
            rate_hz,
            [round(length_s * 1000) for length_s in self._lengths_s],
            [index for index, name in enumerate(channels) if name not in climate.CHANNELS],
            # Someone who asks for a short baseline does not want a long wait for it.
            settling_block_s=min(SETTLING_BLOCK_S, cycle.baseline_s / 3) or SETTLING_BLOCK_S,
        )
        self._lead: deque[Timed] = deque(maxlen=self._cycle.lead_slots)

    def watch(self, timed: Timed) -> Reading:
        """Take a row that belongs to no recording yet."""
        if self._cycle.state == cycles.RUNNING:
            cycles.await_sniff(self._cycle)  # that sniff is over, or nobody asked for it
        self._lead.append(timed)
        cycles.watch(self._cycle, list(timed.row), False)
        return Reading(timed.row)

    def sniff(self, settle: bool) -> Iterator[Message]:
        """Wait for a sniff to begin, and record it."""
        cycle, status = self._cycle, None
        cycle.must_settle = settle
        if cycle.mode != cycles.ONSET or cycle.state == cycles.RUNNING:
            cycles.await_sniff(cycle)
        while cycle.state != cycles.RUNNING:
            moving = cycle.settling.moving if cycle.state == cycles.SETTLING else NO_CHANNEL
            channel = None if moving == NO_CHANNEL else self._channels[moving]
            if status != (now := Status(cycles.STATES[cycle.state], channel=channel)):
                yield (status := now)
            yield self.watch(self._next_row())
        yield from self._record()

    def _record(self) -> Iterator[Message]:
        cycle, backlog = self._cycle, deque(self._lead or [self._next_row()])
        first = backlog[0]
        # Rows come when they like, so each gets the nearest slot, counted from a row that is sure.
        sure_slot = cycle.gas_on_slot if cycle.lead_slots else 0
        sure_s = backlog[sure_slot].time_s
        slot, missed = -1, -first.missed_before
        yield Begin()
        while slot < cycle.end_slot - 1:
            timed = backlog.popleft() if backlog else self._next_row()
            slot = sure_slot + round((timed.time_s - sure_s) * self._rate_hz)
            phase = cycles.phase_at(cycle, min(slot, cycle.end_slot - 1))
            if phase != cycle.phase:
                yield Status(phases.NAMES[phase], self._lengths_s[phase])
            cycles.follow(cycle, phase, list(timed.row))
            missed += timed.missed_before
            yield Sample(round(timed.time_s - first.time_s, 6), phase, timed.row)
        yield End(complete=True, missed_samples=missed)
