"""Classifying a board's samples on the host, with the code that a board would run."""

import io
import math
from collections.abc import Iterator
from pathlib import Path

from enose.board.messages import Begin, End, Message, Sample, Verdict
from enose.board.source import Source
from enose.datasets.wording import listed
from enose.errors import EnoseError
from enose.model.folder import read_model
from enose_shared.model import Model
from enose_shared.sniff import Sniff

RATE_TOLERANCE = 0.25  # wider than `flash` allows, since a foreign board keeps no exact rate


class HostClassifier:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._model = model = Model(io.BytesIO(read_model(path).deployed.device_bytes))
        if model.mode is None:
            raise EnoseError(
                f"{path} was trained on a feature table, so it cannot measure a live board. "
                "Train on recordings from `enose capture` or `enose import`."
            )
        self.model_id = model.model_id
        self.channels = tuple(model.channels)
        # Nobody tells a foreign board when the smell comes, so its response starts the sniff.
        self.timing: dict[str, float | str] = {
            "mode": "onset",
            "baseline_s": model.baseline_ms / 1000,
            "exposure_s": model.exposure_ms / 1000,
            "recovery_s": model.recovery_ms / 1000,
        }

    def classify(self, source: Source) -> Iterator[Message]:
        """The messages of one sniff or of an endless stream, with the verdicts among them."""
        places = self._places(source)
        windows = self._model.mode == "window"
        sniff, owed = Sniff(self._model), False
        for message in source.record(None, math.inf if windows else None, settle=True):
            yield message
            if isinstance(message, Begin):
                sniff.reset()
                owed = True
            elif isinstance(message, Sample) and owed:
                values = [math.nan if place is None else message.values[place] for place in places]
                sniff.add(round(message.time_s * 1e6), message.phase, values)
                if sniff.ready():
                    owed = windows
                    yield _verdict(sniff)
            elif isinstance(message, End) and message.complete and owed and not windows:
                yield _verdict(sniff)

    def _places(self, source: Source) -> list[int | None]:
        """Where the board has each of the model's channels. Only those in use must be there."""
        model = self._model
        used = [model.channels[index] for index in model.used_channels]
        if missing := [name for name in used if name not in source.channels]:
            raise EnoseError(
                f"{self._path} needs the channels {listed(missing)}, and the board has "
                f"{listed(source.channels)}. Use the board, --board and --channels that the "
                "training data was captured with."
            )
        if abs(source.rate_hz / model.rate_hz - 1) > RATE_TOLERANCE:
            raise EnoseError(
                f"{self._path} was trained at {model.rate_hz:.3g} Hz, and the board sends "
                f"{source.rate_hz:.3g} Hz. Set the board to that rate, or train on data from it."
            )
        return [
            source.channels.index(name) if name in source.channels else None
            for name in model.channels
        ]


def _verdict(sniff: Sniff) -> Verdict:
    label, nearest, confidence_permille = sniff.verdict()
    return Verdict(label, nearest, confidence_permille, sniff.baseline_moved())
