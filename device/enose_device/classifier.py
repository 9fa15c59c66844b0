"""The model, fed from a board's channels: on the board, or on the host for a foreign one."""

from enose_shared import health
from enose_shared.board_fit import channel_places, misfit
from enose_shared.board_json import channel_names
from enose_shared.sniff import Sniff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose_shared.model import Model


class Classifier:
    """Raises ValueError if the model does not suit the board that `config` describes."""

    def __init__(self, model: "Model", config: dict) -> None:
        reason = misfit(model, config)
        if reason:
            raise ValueError(reason)
        self.model = model
        self._sniff = Sniff(model)
        self._slides = model.mode == "window"
        self._values = [0.0] * len(model.channels)
        # Channels go by name, so the board may have others than the training data had.
        places: "Any" = channel_places(model, channel_names(config))
        self._moves = [(used, places[used]) for used in model.used_channels]
        if places == list(range(len(places))):
            self._moves = []
        self.verdicts = 0  # since the recording began

    def begin(self) -> None:
        """A recording begins. A stream keeps what it has learnt of the baseline and the sensors."""
        if not self._slides:
            self._sniff.reset()
        self.verdicts = 0

    def add(self, time_us: int, phase: int, values: "Sequence[float]") -> bool:
        """Take a sample of the board's channels, and say whether a verdict is due."""
        if self.verdicts and not self._slides:
            return False
        for target, source in self._moves:
            self._values[target] = values[source]
        self._sniff.add(time_us, phase, self._values if self._moves else values)
        return self._sniff.ready()

    def verdict(self) -> "dict[str, Any]":
        """The fields of a verdict frame."""
        self.verdicts += 1
        label, nearest, confidence_permille = self._sniff.verdict()
        fault, amount = self._sniff.fault(), self._sniff.amount()
        fields: "dict[str, Any]" = {
            "label": label,
            "nearest": nearest,
            "confidence_permille": confidence_permille,
            "baseline_moved": bool(self._sniff.baseline_moved()),
            "fault": fault and {"code": health.NAMES[fault[0]], "channel": fault[1]},
        }
        if amount:
            fields.update(
                amount=amount[:3] + (bool(amount[3]),), amount_unit=self.model.amount_unit
            )
        return fields
