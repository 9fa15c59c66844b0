"""Saying at once when a board's sensor stops changing, with no dataset or model to go by."""

from collections.abc import Sequence

from enose.datasets.faults import MIN_STUCK_SAMPLES, USUAL_REST_MARGIN, fault_text
from enose_shared import health

STUCK_S = 5.0


class Health:
    """Watches each channel. One that rests and then moves again may rest for longer next time."""

    def __init__(self, channels: Sequence[str], rate_hz: float) -> None:
        self.problems: dict[str, str] = {}  # by channel, as they stand now
        self._watches = {channel: health.Watch() for channel in channels}
        self._limits = dict.fromkeys(channels, max(MIN_STUCK_SAMPLES, round(STUCK_S * rate_hz)))
        for watch in self._watches.values():
            health.start_watch(watch)

    def add(self, values: Sequence[float]) -> list[str]:
        """Take a sample. Returns a sentence for each problem that begins with it."""
        begun = []
        for (channel, watch), value in zip(self._watches.items(), values, strict=True):
            rest = watch.still_samples
            health.watch_reading(watch, value, self._limits[channel])
            if watch.still_samples == 1 and not self.problems.pop(channel, None):
                self._limits[channel] = max(self._limits[channel], USUAL_REST_MARGIN * rest)
            # Zero and no reading at all need no patience.
            limit = self._limits[channel] if abs(watch.reading) > 0 else MIN_STUCK_SAMPLES
            if watch.still_samples >= limit and channel not in self.problems:
                begun.append(fault_text(health.stillness_fault(watch, limit), channel))
                self.problems[channel] = begun[-1].removeprefix(f"Sensor {channel} ")
        return begun
