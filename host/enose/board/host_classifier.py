"""Classifying a board's samples on the host, with the code that a board would run."""

import io
import math
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from enose.board.messages import Begin, End, Message, Reading, Sample, Verdict
from enose.board.source import Source
from enose.datasets.conforming import factors_for_model, respelled
from enose.errors import EnoseError
from enose.features.catalogue import families_of
from enose.model.folder import read_model
from enose_device.classifier import Classifier
from enose_shared import climate
from enose_shared.model import Model


class HostClassifier:
    def __init__(self, path: Path) -> None:
        self._path = path
        deployed = read_model(path).deployed
        if deployed.plan is None:
            raise EnoseError(
                f"{path} was trained on a feature table, so it cannot measure a live board. "
                "Train on recordings from `enose capture` or `enose import`."
            )
        self.plan = plan = deployed.plan
        families_of(plan)  # refuses features of the user's own whose file was not named
        self._model = Model(io.BytesIO(deployed.device_bytes))
        self.model_id = deployed.model_id
        self.channels = tuple(name for name in plan.channels if name not in climate.CHANNELS)
        # Nobody tells a foreign board when the smell comes, so its response starts the sniff.
        self.timing: dict[str, float | str] = {
            "mode": "onset",
            "baseline_s": plan.baseline_s,
            "exposure_s": plan.exposure_s,
            "recovery_s": plan.recovery_s,
        }
        self._classifier: Classifier | None = None
        self._factors = np.ones(0)  # that bring the gas channels to the model's units

    def classify(self, source: Source) -> Iterator[Message]:
        """The messages of one sniff or of an endless stream, with the verdicts among them."""
        windows, began = self.plan.mode == "window", False
        for message in source.record(None, math.inf if windows else None, settle=True):
            if not self._classifier and isinstance(message, Sample | Reading):
                self._classifier = self._fitted_to(source, message.climate is not None)
            yield message
            classifier, due = self._classifier, False
            if isinstance(message, Begin):
                began = True
            elif classifier and isinstance(message, Sample):
                if began:
                    classifier.begin()
                    began = False
                values = [*(self._factors * message.values).tolist(), *(message.climate or ())]
                due = classifier.add(round(message.time_s * 1e6), message.phase, values)
            elif classifier and isinstance(message, End):
                due = message.complete and not windows and not classifier.verdicts
            if classifier and due:
                yield msgspec.convert(classifier.verdict(), Verdict)

    def _fitted_to(self, source: Source, has_climate: bool) -> Classifier:
        names = respelled(source.channels, self.channels)
        used = {self._model.channels[index] for index in self._model.used_channels}
        trained = dict(zip(self.channels, self.plan.units, strict=False))
        units = [trained.get(name, "") if name in used else "" for name in names]
        given = [own if unit else "" for own, unit in zip(source.units, units, strict=True)]
        self._factors = factors_for_model(names, given, units)
        config = {
            "channels": [{"name": n, "unit": unit} for n, unit in zip(names, units, strict=True)],
            "climate": has_climate,
            "rate_hz": source.rate_hz,
            "cycle": {"mode": source.cycle.mode},
        }
        try:
            return Classifier(self._model, config)
        except ValueError as error:
            raise EnoseError(
                f"{self._path} does not suit this board: {error}. Use the board, `board` and "
                "`channels` that the training data was captured with, or train on data from it."
            ) from error
