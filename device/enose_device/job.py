"""What the board is asked to do."""

from enose_shared.phases import EXPOSURE, NAMES, RECOVERY, STREAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Features count time in small integers, which end at 1,073 s, so windows start afresh before.
WINDOW_RUN_MS = 1000000


class Job:
    """Recording for a host reads every sensor. Classifying reads the model's, by its timing."""

    def __init__(self, config: dict, fields: dict, model: "Any" = None) -> None:
        cycle = config["cycle"]
        self.model = model
        self.fields = fields
        self.cycles = fields.get("cycles", 0)  # that the host still waits for
        self.settle = fields.get("settle", True)
        self.mode = cycle["mode"]
        names = [channel["name"] for channel in config["channels"]]
        self.indices = list(range(len(names)))  # of the gas channels that it needs
        self.lengths_ms = [round(cycle[name + "_s"] * 1000) for name in NAMES[:STREAM]]
        if model:
            from enose_shared.board_fit import channel_places

            places = channel_places(model, names)  # a climate channel has none among these
            used = (places[channel] for channel in model.used_channels)
            self.indices = [place for place in used if place is not None]
            if model.mode == "window":
                self._stream(WINDOW_RUN_MS)
            else:
                # The features may need no recovery, but the sensors do.
                recovery_ms = model.recovery_ms or self.lengths_ms[RECOVERY]
                self.lengths_ms = [model.baseline_ms, model.exposure_ms, recovery_ms]
        elif "stream_ms" in fields:
            self._stream(fields["stream_ms"])
        elif self.mode == "window":
            self._stream(self.lengths_ms[EXPOSURE])

    def _stream(self, length_ms: int) -> None:
        """A length of 0 makes it endless."""
        self.mode = "window"
        self.lengths_ms = [0, length_ms, 0]
