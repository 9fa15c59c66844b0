"""The model file: reading it, checking it, and classifying a row of features with it.

A file is PREFIX, a JSON header, and the arrays of SECTIONS, little-endian. docs/models.md has it.
"""

import json
import struct
from array import array
from binascii import crc32

from enose_shared import classifier, cycle_features, window_features
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from enose_shared.portable import Numbers

MAGIC = b"ENOS"
VERSION = const(2)
PREFIX = "<4sIII"  # magic, version, the header's length, CRC-32 of all that follows the prefix
SECTIONS = (
    ("shape", "i"),
    ("scaling", "f"),
    ("projection", "f"),
    ("vectors", "H"),
    ("tables", "i"),
    ("curve", "H"),
    ("recipes", "H"),
    ("baseline_limits", "f"),
    ("centres", "H"),  # version 1 ends before these
    ("stretch", "i"),
)
MAX_DIMENSIONS = const(65535)


def load(path: str) -> "Model":
    """Read a model file. Raises ValueError if it is damaged or of a newer version."""
    with open(path, "rb") as file:
        return Model(file)


class Model:
    shape: "Numbers"
    scaling: "Numbers"
    projection: "Numbers"
    vectors: "Numbers"
    tables: "Numbers"
    curve: "Numbers"
    recipes: "Numbers"
    baseline_limits: "Numbers"
    centres: "Numbers"
    stretch: "Numbers"

    def __init__(self, file: "BinaryIO") -> None:
        header_size, body_size = _verify(file)
        try:
            header = json.loads(file.read(header_size))
            self._take_header(header)
            self._read_sections(file, header["counts"], body_size - header_size)
            self._check_classifier()
            self._check_plan()
        except (KeyError, IndexError, TypeError):
            raise ValueError("model file is damaged: bad header")

        dimensions = self.shape[classifier.DIMENSIONS]
        classes = len(self.labels)
        self._values = _new_array("f", len(self.scaling) // 3)
        self._offsets = [0.0] * dimensions
        self._point = _new_array("H", dimensions)
        self._votes = _new_array("i", classes)
        self._closest = _new_array("i", classes)
        self._scratch = _new_array(
            "i", classifier.scratch_size(classes, self.shape[classifier.NEIGHBOURS])
        )

    def classify(self, values: "Numbers") -> "tuple[str, str | None, int]":
        """The label, the nearest class, and the label's confidence in thousandths.

        `values` are the model's features in order. If one is not finite, no class is nearest.
        """
        verdict = self.measure(values)
        if verdict is None:
            return self.unknown_label, None, 0
        winner, margin, square_distance = verdict
        nearest = self.labels[winner]
        beyond = self.shape[classifier.UNKNOWN_BEYOND]
        if square_distance > beyond:
            confidence = classifier.unknown_confidence(square_distance, beyond)
            return self.unknown_label, nearest, confidence
        return nearest, nearest, classifier.class_confidence(self.curve, margin)

    def measure(self, values: "Numbers") -> "tuple[int, int, int] | None":
        """The class, its margin and the stretched distance, or None if a feature is not finite."""
        singles = self._values  # so that a port with double floats sees what a board would
        if len(values) != len(singles):
            raise ValueError(f"the model takes {len(singles)} features, not {len(values)}")
        for feature in range(len(singles)):
            singles[feature] = values[feature]
        point = self._point
        if not classifier.embed(singles, self.scaling, self.projection, self._offsets, point):
            return None
        winner, margin, square = classifier.vote(
            point, self.vectors, self.shape, self.tables, self._votes, self._closest, self._scratch
        )
        if len(self.centres):
            square = classifier.stretched(
                square, winner, point, self.centres, self.shape, self.stretch, self._closest
            )
        return winner, margin, square

    def _take_header(self, header: "dict[str, Any]") -> None:
        self.model_id: str = header["model_id"]
        self.labels: "list[str]" = header["labels"]
        self.unknown_label: str = header["unknown_label"]
        self.mode: "str | None" = header["mode"]  # None for a model made from a feature table
        self.channels: "list[str]" = header["channels"]
        self.rate_hz: float = header["rate_hz"]
        self.times_us = tuple(header["times_us"])
        self.ready_us: int = header["ready_us"]
        self.ready_ms = self.ready_us // 1000
        lengths_ms = [time_us // 1000 for time_us in self.times_us[1:]]
        cycle_ms: "list[int]" = lengths_ms if self.mode == "cycle" else [0, 0, 0]
        self.baseline_ms, self.exposure_ms, self.recovery_ms = cycle_ms
        self.window_ms = lengths_ms[0] if self.mode == "window" else 0

    def _read_sections(self, file: "Any", counts: "dict[str, int]", size: int) -> None:
        _require(min(counts.values()) >= 0, "sizes")
        sizes = [counts.get(name, 0) * struct.calcsize(of) for name, of in SECTIONS]
        _require(size == sum(sizes), "sizes")
        for name, typecode in SECTIONS:
            numbers = _new_array(typecode, counts.get(name, 0))
            file.readinto(numbers)
            setattr(self, name, numbers)

    def _check_classifier(self) -> None:
        """Everything that the kernels take on trust."""
        _require(len(self.shape) == classifier.SHAPE_SIZE and min(self.shape) >= 0, "shape")
        dimensions, count, classes, k, neighbours, decision_unit, _ = self.shape
        features = len(self.scaling) // 3
        _require(0 < dimensions <= MAX_DIMENSIONS and count > 0, "shape")
        _require(classes == len(self.labels) and len(self.curve) >= 2, "labels")
        _require(features > 0 and len(self.scaling) == 3 * features, "scaling")
        if len(self.projection):
            _require(len(self.projection) == features * dimensions, "projection")
        else:
            _require(features == dimensions, "dimensions")
        tables_size = classifier.tables_size(k > 0, dimensions, classes, count)
        _require(len(self.tables) == tables_size, "tables")
        stride = classifier.row_size(k > 0, dimensions)
        _require(len(self.vectors) == count * stride, "vectors")
        for row in range(0, len(self.vectors), stride):
            _require(self.vectors[row + dimensions] < classes, "classes")
        if k:
            _require(k <= neighbours <= count, "k")
        else:
            _require(neighbours == 0 and decision_unit > 0 and classes > 1, "shape")
        if len(self.centres):
            _require(len(self.centres) == classes * dimensions and classes > 1, "centres")
            _require(len(self.stretch) == classifier.STRETCH_SIZE, "stretch")
            _require(min(self.stretch) > 0, "stretch")

    def _check_plan(self) -> None:
        recipes = self.recipes
        self.used_channels = sorted({recipes[start] for start in range(0, len(recipes), 3)})
        if self.mode is None:
            return
        kinds = {"cycle": cycle_features.KINDS, "window": window_features.KINDS}[self.mode]
        _require(len(recipes) == len(self.scaling) and self.times_us[0] > 0, "plan")
        _require(self.used_channels[-1] < len(self.channels), "channels")
        _require(len(self.baseline_limits) in (0, 2 * len(self.channels)), "baselines")
        for start in range(0, len(recipes), 3):
            _require(recipes[start + 2] < kinds, "features")


def _verify(file: "BinaryIO") -> "tuple[int, int]":
    """Check the prefix and the checksum before any size is believed. Leaves the header next."""
    prefix_size = struct.calcsize(PREFIX)
    prefix = file.read(prefix_size)
    _require(len(prefix) == prefix_size and prefix[:4] == MAGIC, "start")
    _, version, header_size, expected_crc = struct.unpack(PREFIX, prefix)
    if version > VERSION:
        raise ValueError(f"model file has the newer version {version}: upgrade enose")
    crc = body_size = 0
    while chunk := file.read(512):
        crc = crc32(chunk, crc)
        body_size += len(chunk)
    _require(version > 0 and crc == expected_crc and header_size < body_size, "checksum")
    file.seek(prefix_size)
    return header_size, body_size


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError("model file is damaged: bad " + what)


def _new_array(typecode: str, count: int) -> "Numbers":
    """An array to be overwritten. One made from bytes would need twice the heap for a moment."""
    small = count <= 65536
    return array(typecode, range(count) if small else bytes(count * struct.calcsize(typecode)))
