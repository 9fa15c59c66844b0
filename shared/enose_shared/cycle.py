"""The sniff cycle: when a sniff begins, and which phase each of its samples is in.

It counts in slots, which are sample periods, and reads neither clocks nor pins. The firmware, the
host's keeper of a foreign board and the Arduino sketch all drive it so:

    await_sniff(cycle)
    while cycle.state != RUNNING:
        watch(cycle, next sample, whether the button is pressed)
    for each slot from 0, until phase_at(cycle, slot) is OVER:
        follow(cycle, that phase, next sample)

The last `lead_slots` samples that were watched are the sniff's first.
"""

from enose_shared.onset import (
    SETTLING_BLOCK_S,
    Onset,
    Settling,
    has_begun,
    has_settled,
    new_onset,
    new_settling,
    reset_onset,
    reset_settling,
)
from enose_shared.phases import BASELINE, EXPOSURE, RECOVERY, STREAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from enose_shared.portable import Floats

MODES = ("timed", "button", "onset", "window")
TIMED = 0
BUTTON = 1
ONSET = 2
WINDOW = 3

STATES = ("warming", "settling", "waiting", "running")
WARMING = 0
SETTLING = 1
WAITING = 2  # for the button or a response
RUNNING = 3

OVER = -1  # in place of a phase


class Cycle:
    mode: int
    gas_on_slot: int
    gas_off_slot: int
    end_slot: int  # 0 for a stream with no end
    lead_slots: int  # in onset mode, the baseline and the samples that prove the response
    warmup_slots: int  # still to come
    must_settle: bool
    state: int
    phase: int  # of the latest sample that was followed
    pressed: bool
    watched_slots: int  # since the last sniff, counted up to `lead_slots`
    settling: Settling
    onset: Onset


def new_cycle(
    mode: str,
    rate_hz: float,
    lengths_ms: "Sequence[int]",
    indices: "list[int]",
    must_settle: bool = True,
    warmup_ms: int = 0,
    settling_block_s: float = SETTLING_BLOCK_S,
) -> Cycle:
    """A cycle that watches the channels in `indices`.

    `lengths_ms` are those of the baseline, exposure and recovery. A stream, in window mode, lasts
    as long as the three together, and for ever if that is 0.
    """
    period_us = round(1000000 / rate_hz)

    def slots_in(duration_ms: int) -> int:
        return (duration_ms * 1000 + period_us // 2) // period_us

    cycle = Cycle()
    cycle.mode = MODES.index(mode)
    cycle.gas_on_slot = slots_in(lengths_ms[BASELINE])
    cycle.gas_off_slot = slots_in(lengths_ms[BASELINE] + lengths_ms[EXPOSURE])
    endless = cycle.mode == WINDOW and not sum(lengths_ms)
    cycle.end_slot = 0 if endless else max(1, slots_in(sum(lengths_ms)))
    cycle.settling = new_settling(indices, rate_hz, settling_block_s)
    cycle.onset = new_onset(indices, rate_hz)
    cycle.lead_slots = cycle.gas_on_slot + cycle.onset.lag if cycle.mode == ONSET else 0
    cycle.warmup_slots = slots_in(warmup_ms)
    cycle.must_settle = must_settle
    await_sniff(cycle)
    return cycle


def await_sniff(cycle: Cycle) -> None:
    """Begin the wait for the next sniff, which may be over at once."""
    cycle.phase = OVER
    cycle.pressed = False
    cycle.watched_slots = 0
    if cycle.mode == ONSET:
        reset_onset(cycle.onset)
        reset_settling(cycle.settling)  # the last sniff may have read only some of the sensors
    cycle.state = _state_before_sniff(cycle)


def watch(cycle: Cycle, values: "Floats", pressed: bool) -> None:
    """Take a sample between sniffs. A press counts only while the state is WAITING."""
    if cycle.warmup_slots > 0:
        cycle.warmup_slots -= 1
    else:
        has_settled(cycle.settling, values)
        if cycle.state == WAITING and pressed:
            cycle.pressed = True
        if cycle.mode == ONSET:
            cycle.watched_slots = min(cycle.watched_slots + 1, cycle.lead_slots)
            responding = has_begun(cycle.onset, values)
            if cycle.state == WAITING:
                # The button starts a sniff too, for a smell too faint to do so.
                cycle.state = RUNNING if responding or pressed else WAITING
                return
            if responding:  # too soon to have a baseline, so it must pass first
                await_sniff(cycle)
    cycle.state = _state_before_sniff(cycle)


def _state_before_sniff(cycle: Cycle) -> int:
    if cycle.warmup_slots > 0:
        return WARMING
    if cycle.mode == BUTTON and not cycle.pressed:
        return WAITING
    if cycle.must_settle and not cycle.settling.settled:
        return SETTLING
    if cycle.mode == ONSET:
        return WAITING if cycle.watched_slots == cycle.lead_slots else SETTLING
    return RUNNING


def phase_at(cycle: Cycle, slot: int) -> int:
    """The phase of a sniff's slot, or OVER."""
    if cycle.end_slot > 0 and slot >= cycle.end_slot:
        return OVER
    if cycle.mode == WINDOW:
        return STREAM
    if slot < cycle.gas_on_slot:
        return BASELINE
    return EXPOSURE if slot < cycle.gas_off_slot else RECOVERY


def follow(cycle: Cycle, phase: int, values: "Floats") -> None:
    """Take a sample of a sniff, so that the next need not wait if the sensors are back by then."""
    if phase != cycle.phase:
        cycle.phase = phase
        reset_settling(cycle.settling)  # a level that was reached under gas is no baseline
    if phase == STREAM:
        cycle.must_settle = False  # from here on, change is what it is there to see
    elif phase == RECOVERY and cycle.must_settle:
        has_settled(cycle.settling, values)
