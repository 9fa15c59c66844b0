"""Takes recordings: drives the sniff cycle with a rig's sensors, gas path and button."""

from array import array

from enose_device.faults import SensorFault
from enose_device.pacer import Pacer
from enose_shared import cycle as cycles
from enose_shared.board_json import channel_names
from enose_shared.onset import NO_CHANNEL
from enose_shared.phases import BASELINE, EXPOSURE, NAMES, STREAM
from enose_shared.portable import NAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from enose_device.history import History
    from enose_device.job import Job

BEFORE = -1  # in place of a phase, for a sample taken before the recording begins


class Sampler:
    """`listener.serve()` is called while waiting, and `listener.report()` as the state changes."""

    value_type = "f"
    simulated = False

    def __init__(self, config: dict, rig: "Any", clock: "Any", listener: "Any") -> None:
        self.rig = rig
        self.pacer = Pacer(clock, config["rate_hz"], listener.serve)
        rig.pause = self.pacer.pause
        # The gas channels, and then any climate.
        self.values = array(self.value_type, [NAN] * len(channel_names(config)))
        self._resting = self.values[:]  # the latest that were taken outside a sniff
        self.time_us = 0  # of `values`, since the recording began
        self.due_samples = 0  # in the recording so far, skipped ones included
        self.truth: "str | None" = None  # the smell, which only a simulated rig knows
        self._clock = clock
        self._report = listener.report
        self._rate_hz = config["rate_hz"]
        self._names = [channel["name"] for channel in config["channels"]]
        self._circuits = [_circuit(channel) for channel in config["channels"]]
        self._warmup_ms = round(config["cycle"]["warmup_s"] * 1000)
        self._started_ms = clock.ticks_ms()

    def probe(self) -> None:
        """Read every sensor once, so that a fault shows while the board is idle."""
        self._read(list(range(len(self._names))))
        self._resting[:] = self.values

    def levels(self) -> "list[list[float | None] | None]":
        """For each channel that has a load resistor, the fields of the host's `advice.Level`."""
        return [
            circuit and [ohm if ohm == ohm else None] + circuit
            for circuit, ohm in zip(self._circuits, self._resting)
        ]

    def start(self, job: "Job") -> None:
        """Begin a job, or take it up again after a fault."""
        self._job = job
        # The trigger must be the one that the training data had, so it watches every sensor.
        watches_all = job.mode == "onset" or not job.indices
        self._watched = list(range(len(self._names))) if watches_all else job.indices
        warmup_ms = self._warmup_left_ms() if job.settle else 0
        self._cycle = cycles.new_cycle(
            job.mode, self._rate_hz, job.lengths_ms, self._watched[:], job.settle, warmup_ms
        )
        self._history = None  # frees the old one first
        if self._cycle.lead_slots:
            from enose_device.history import History

            self._history = History(self._cycle.lead_slots, self.values)
        self._read_watched()  # a lasting fault must not make the pump chatter
        self.pacer.start()

    def recording(self) -> "Iterator[int]":
        """Yields the phase of each sample, which is then in `values` and `time_us`."""
        cycle, pacer = self._cycle, self.pacer
        self.due_samples = 0
        if cycle.must_settle or cycle.mode != cycles.WINDOW:
            self._set_phase(BASELINE)
        cycles.await_sniff(cycle)
        while cycle.state != cycles.RUNNING:
            self._watch()
            yield BEFORE
        first_slot = pacer.slot + 1 - cycle.lead_slots
        slots = self._sniff(first_slot)
        for slot in self._catch_up(self._history, slots) if self._history else slots:
            if slot >= first_slot:
                self.time_us = (slot - first_slot) * pacer.period_us
                self.due_samples = slot - first_slot + 1
                yield cycles.phase_at(cycle, slot - first_slot)
        self.due_samples = cycle.end_slot

    def _warmup_left_ms(self) -> int:
        elapsed_ms = self._clock.ticks_diff(self._clock.ticks_ms(), self._started_ms)
        if not 0 <= elapsed_ms < self._warmup_ms:
            self._warmup_ms = elapsed_ms = 0  # for good, since the ticks come round again
        return self._warmup_ms - elapsed_ms

    def _watch(self) -> None:
        """Take one sample between sniffs."""
        cycle = self._cycle
        state, moving = cycle.state, cycle.settling.moving
        self._report(
            cycles.STATES[state],
            int(cycle.warmup_slots / self._rate_hz) if state == cycles.WARMING else None,
            moving if state == cycles.SETTLING and moving != NO_CHANNEL else None,
        )
        self.pacer.wait()
        self._read_watched()
        if self._history:
            self._history.push(self.pacer.slot)
        cycles.watch(cycle, self.values, state == cycles.WAITING and self.rig.button_pressed())

    def _read_watched(self) -> None:
        """A faulty sensor that the job does not need is watched no more."""
        try:
            self._read(self._watched)
            self._resting[:] = self.values
        except SensorFault as fault:
            for index in self._watched:
                if self._names[index] == fault.channel:
                    if index in self._job.indices:
                        break
                    self._watched.remove(index)
                    self.values[index] = NAN
                    return self._read_watched()
            raise

    def _sniff(self, first_slot: int) -> "Iterator[int]":
        """Work the gas path through the phases, and yield the slot of each reading."""
        cycle, pacer = self._cycle, self.pacer
        entered = cycles.OVER
        while True:
            phase = cycles.phase_at(cycle, pacer.slot + 1 - first_slot)
            if phase == cycles.OVER:
                return
            if phase != entered:
                entered = phase
                self._set_phase(phase)
                length_ms = self._job.lengths_ms[EXPOSURE if phase == STREAM else phase]
                self._report(NAMES[phase], length_ms / 1000 if length_ms else None)
            pacer.wait()
            if cycles.phase_at(cycle, pacer.slot - first_slot) != cycles.OVER:
                self._read(self._job.indices)
                cycles.follow(cycle, phase, self.values)
                yield pacer.slot

    def _catch_up(self, history: "History", new_slots: "Iterator[int]") -> "Iterator[int]":
        """Give out the baseline that was kept, two samples for each new one, and then the rest."""
        while True:
            for _ in range(min(2, history.size)):
                yield history.pop()
            slot = next(new_slots, None)
            if slot is not None:
                history.push(slot)
            elif history.size:
                self.pacer.wait()
            else:
                return

    def _read(self, indices: "list[int]") -> None:
        values = self.values
        self.rig.read(indices, values)
        if len(values) > len(self._names):
            values[-2], values[-1] = self.rig.climate() or (NAN, NAN)

    def _set_phase(self, phase: int) -> None:
        self.rig.set_phase(phase)
        self.rig.led(phase == EXPOSURE)


def _circuit(channel: dict) -> "list[float | None] | None":
    if channel.get("load_ohm") and "supply_steps" in channel:
        return [channel["load_ohm"], channel["supply_steps"], channel["divider_ohm"]]
    return None
