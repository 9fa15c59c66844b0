"""The model, fed from the board's own channels."""

from enose_shared.board_fit import misfit
from enose_shared.board_json import channel_names
from enose_shared.model import load
from enose_shared.sniff import Sniff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from typing import Any


class Classifier:
    def __init__(self, model_path: str, config: dict) -> None:
        self.model = model = load(model_path)
        reason = misfit(model, config)
        if reason:
            raise ValueError(reason)
        self._sniff = Sniff(model)
        self._slides = model.mode == "window"
        self._values = [0.0] * len(model.channels)
        # Channels go by name, so the board may have others than the training data had.
        names = channel_names(config)
        self._moves = [(used, names.index(model.channels[used])) for used in model.used_channels]
        if list(model.channels) == names:
            self._moves = []
        self.verdicts = 0  # since the recording began

    def reset(self) -> None:
        self._sniff.reset()
        self.verdicts = 0

    def add(self, time_us: int, phase: int, values: "array[float]") -> bool:
        """Take a sample of the board's channels, and say whether a verdict is due."""
        if self.verdicts and not self._slides:
            return False
        for target, source in self._moves:
            self._values[target] = values[source]
        self._sniff.add(time_us, phase, self._values if self._moves else values)
        return self._sniff.ready()

    def verdict(self) -> "dict[str, Any]":
        self.verdicts += 1
        label, nearest, confidence_permille = self._sniff.verdict()
        return {
            "label": label,
            "nearest": nearest,
            "confidence_permille": confidence_permille,
            "baseline_moved": bool(self._sniff.baseline_moved()),
        }
