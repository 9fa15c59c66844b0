"""From samples to a verdict: a model's features, computed as the samples arrive.

`Sniff` and its meters only make records and loop over them. The C back end writes their twins.
"""

from enose_shared import guard
from enose_shared.heads import Verdict, withhold
from enose_shared.importing import import_shared

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose_shared.model import Model


class Sniff:
    """Feed it samples with `add`, and ask for the `verdict` when it is `ready`.

    A cycle is ready from the moment its features are final until `reset`. A stream is ready on
    each sample that ends a window: every half window, or back to back without `overlap`.
    """

    def __init__(self, model: "Model", overlap: bool = True) -> None:
        if model.mode is None:
            raise ValueError("this model was trained on a feature table, not on recordings")
        self.model = model
        # A board loads the code of one mode only: its steps, and then its meter.
        if model.mode == "cycle":
            import_shared("response")
            self.meter: "Any" = import_shared("cycle_meter").CycleMeter(model)
        else:
            import_shared("window")
            self.meter = import_shared("stream_meter").StreamMeter(model, overlap)
        self.reset()

    def reset(self) -> None:
        """Forget all samples. A stream also forgets the baseline that it has followed."""
        self._last_us: "int | None" = None
        self._verdict: "Verdict | None" = None
        self.meter.reset()

    def add(self, time_us: int, phase: int, values: "Sequence[float]") -> None:
        """Take a sample. `values` are indexed as the model's channels; NaN is a missing reading.

        When the time of a stream goes back, its open windows are dropped and the rest is kept.
        """
        self.meter.add(0 if self._last_us is None else time_us - self._last_us, phase, values)
        self._last_us = time_us
        self._verdict = None

    def ready(self) -> bool:
        return self.meter.ready

    def features(self) -> "list[float]":
        """The model's features. One that the samples so far cover too little of is NaN."""
        return self.meter.features()

    def fault(self) -> "tuple[int, str] | None":
        """Why there can be no label: a code of enose_shared.health, and the channel's name."""
        sensors = self.meter.sensors()
        sensor = guard.first_faulty(sensors)
        if sensor == guard.ALL_SOUND:
            return None
        model = self.model
        return guard.fault_of(sensors, sensor), model.channels[model.used_channels[sensor]]

    def judge(self) -> Verdict:
        """All that the sensors' checks and the model make of the samples so far."""
        if self._verdict is None:
            self._verdict = Verdict() if self.fault() else self.model.judge(self.features())
            if self.meter.is_displaced():
                withhold(self._verdict)
        return self._verdict

    def verdict(self) -> "tuple[str, str | None, int]":
        """The label, the nearest class, and the label's confidence in thousandths."""
        return self.model.named(self.judge())

    def amount(self) -> "tuple[float, float, float, bool] | None":
        """The amount, the ends of its 90% interval, and whether it is in the trained range.

        It is None if the model gives no amounts, or gives this sniff no label.
        """
        found = self.judge()
        if not found.has_amount:
            return None
        return found.amount, found.amount_low, found.amount_high, found.amount_in_range

    def baseline_moved(self) -> bool:
        """Whether the sensors' levels in clean air have left those of training."""
        return self.meter.has_moved()
