"""The features of a stream's windows, measured one sample at a time."""

from enose_shared import following, guard, window
from enose_shared.features import log_of
from enose_shared.health import watch_reading
from enose_shared.meter import Meter, Records, adds_of, layout_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose_shared.model import Model


class StreamMeter(Meter):
    """steps: the Step of each of the two lanes. Without `overlap` the second never opens.

    lanes: for each lane its Step, its Records, and each Track with its channel, its sensor,
    its log offset or None, and its states' adds.
    """

    def __init__(self, model: "Model", overlap: bool) -> None:
        super().__init__(model)
        self.overlap = overlap
        self.follower = following.new_follower(
            self.guard.sensors, model.limits["class_levels"], model.limits["clean_class"]
        )
        self.steps = (window.Step(), window.Step())
        self.lanes: "list[Any]" = []
        layout = layout_of(model)
        for step in self.steps[: 1 + overlap]:
            records, stepped = Records(model, layout, window), []
            for track, (name, logged), specs in zip(records.tracks, layout.tracks, layout.states):
                channel = model.channels.index(name)
                sensor = model.used_channels.index(channel)
                offset = model.log_offsets[sensor] if logged else None
                stepped.append((track, channel, sensor, offset, adds_of(specs)))
            self.lanes.append((step, records, stepped))

    def reset(self) -> None:
        super().reset()
        following.start_follower(self.follower)
        for step in self.steps:
            step.is_open = False
        self._latest: "list[float] | None" = None
        self._open(0)

    def add(self, tick_us: int, phase: int, values: "Sequence[float]") -> None:
        plan, follower = self.plan, self.follower
        opened = window.tick(self.steps[0], self.steps[1], plan, tick_us, self.overlap)
        if opened != window.NO_LANE:
            self._open(opened)
        for sensor, (channel, watch, stuck_samples) in enumerate(self.watched):
            watch_reading(watch, values[channel], stuck_samples)
            following.add_to_level(follower, sensor, values[channel])
        self.ready = False
        add_reading = window.add_reading
        for step, records, stepped in self.lanes:
            if not step.is_open:
                continue
            for track, channel, _, offset, adds in stepped:
                reading = values[channel] * track.gain
                if add_reading(
                    track, step, plan, reading if offset is None else log_of(reading, offset)
                ):
                    for add, state in adds:
                        add(state, step, plan)
            if window.close_if_full(step, plan) and not self.ready:
                self._latest = records.features(step, plan)
                self.ready = True
        if not self.steps[0].is_open:
            following.end_window(follower, self.guard, plan)

    def features(self) -> "list[float]":
        return self._latest or self.lanes[0][1].features(self.steps[0], self.plan)

    def sensors(self) -> guard.Guard:
        return self.guard

    def has_moved(self, unknown: bool) -> bool:
        return following.has_shifted(self.follower, self.guard, unknown)

    def _open(self, lane: int) -> None:
        _, records, stepped = self.lanes[lane]
        for track, _, sensor, _, _ in stepped:
            window.start_track(track, self.follower.gains[sensor])
        records.start_states()
        if lane == 0:
            following.start_levels(self.follower)
