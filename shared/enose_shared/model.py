"""A model on a board: its file's sections as stages, and a verdict on a row of features."""

import struct

from enose_shared.heads import Verdict
from enose_shared.importing import import_shared
from enose_shared.model_file import new_array, read_header, require
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, BinaryIO

_MAX_DIMENSIONS = const(65535)
_BEFORE_HEADS = ("channels", "limits", "preprocessing", "features", "embedding", "float_embedding")


def load(path: str) -> "Model":
    """Read a model file. Raises ValueError if it is damaged or of a newer version."""
    with open(path, "rb") as file:
        return Model(file)


class Model:
    def __init__(self, file: "BinaryIO") -> None:
        try:
            header = read_header(file)
            self.model_id: str = header["model_id"]
            self.labels: "list[str]" = header["labels"]
            self.unknown_label: str = header["unknown_label"]
            sections = {section["stage"]: section for section in header["sections"]}
            self._take_embedding(sections)
            self._take_heads(header["sections"])
            self._take_sensing(sections)
        except (AttributeError, KeyError, IndexError, TypeError):
            raise ValueError("model file is damaged: bad header")

    def classify(self, values: "Sequence[float]") -> "tuple[str, str | None, int]":
        """The label, the nearest class, and the label's confidence in thousandths.

        `values` are the model's features in order. If one is not finite, no class is nearest.
        """
        return self.named(self._fill(self._verdict, values))

    def named(self, verdict: Verdict) -> "tuple[str, str | None, int]":
        if verdict.nearest < 0:
            return self.unknown_label, None, 0
        nearest = self.labels[verdict.nearest]
        label = self.unknown_label if verdict.unknown else nearest
        return label, nearest, verdict.confidence_permille

    def judge(self, values: "Sequence[float]") -> Verdict:
        """All that the heads make of a row of the model's features."""
        return self._fill(Verdict(), values)

    def _fill(self, verdict: Verdict, values: "Sequence[float]") -> Verdict:
        features, scaled, point = self.embedding.features, self._scaled, self._point
        if len(values) != features:
            raise ValueError(f"the model takes {features} features, not {len(values)}")
        verdict.nearest, verdict.confidence_permille = -1, 0
        try:
            struct.pack_into(self._layout, self._bits, 0, *values)
        except OverflowError:  # CPython's word for a value that is infinite as a single float
            return verdict
        if self.embed(self.embedding, self._bits, scaled, point):
            verdict.unknown = False
            for judge, head in self._judges:
                judge(head, scaled, point, verdict)
        return verdict

    def _take_embedding(self, sections: "dict[str, Any]") -> None:
        module = import_shared("embedding")  # which heads import, so it must be there first
        if "float_embedding" in sections:
            module, section = import_shared("float_embedding"), sections["float_embedding"]
        else:
            section = sections["embedding"]
        self.embed, self.embedding = module.embed, _filled(module.Embedding(), section)
        features, dimensions = self.embedding.features, self.embedding.dimensions
        require(features > 0 and 0 < dimensions <= _MAX_DIMENSIONS, "dimensions")
        module.prepare(self.embedding)
        self._layout = f"<{features}f"
        self._bits, self._scaled = new_array("i", features), new_array("i", features)
        self._point = new_array("H", dimensions)
        self._verdict = Verdict()  # for `classify`: a board is slow to give a new one its fields

    def _take_heads(self, sections: "list[dict[str, Any]]") -> None:
        self.heads: "list[tuple[str, Any]]" = []  # each one's name and record, in order
        self._judges = []
        import_shared("heads.election")  # which others import, so it must be there first
        for section in sections:
            if section["stage"] not in _BEFORE_HEADS:
                module = import_shared("heads." + section["stage"])
                head = module.Head()
                head.classes, head.dimensions = len(self.labels), self.embedding.dimensions
                _filled(head, section)
                require(head.classes == len(self.labels), "classes")
                require(0 < head.dimensions <= self.embedding.dimensions, "dimensions")
                module.prepare(head, self.embedding.features)
                self.heads.append((section["stage"], head))
                self._judges.append((module.judge, head))
        self.amount_unit: str = getattr(self.heads[-1][1], "unit", "")
        require(self.heads[0][0] in ("knn", "svm"), "heads")  # the others read its class

    def _take_sensing(self, sections: "dict[str, Any]") -> None:
        """A model of a feature table has no sections on how its features are measured."""
        plan = sections.get("preprocessing", {"mode": None, "rate_hz": 0.0, "times_us": ()})
        channels = sections.get("channels", {"names": [], "units": []})
        features = sections.get("features", {"names": [], "families": [], "ready_us": 0})
        self.mode: "str | None" = plan["mode"]
        self.rate_hz: float = plan["rate_hz"]
        self.times_us = tuple(plan["times_us"])
        lengths_ms = [time_us // 1000 for time_us in self.times_us[1:]]
        cycle_ms: "list[int]" = lengths_ms if self.mode == "cycle" else [0, 0, 0]
        self.baseline_ms, self.exposure_ms, self.recovery_ms = cycle_ms
        self.window_ms = lengths_ms[0] if self.mode == "window" else 0
        self.channels: "list[str]" = channels["names"]
        self.units: "list[str]" = channels["units"]
        self.features: "list[str]" = features["names"]
        self.families: "list[str]" = features["families"]
        self.ready_us: int = features["ready_us"]
        self.ready_ms = self.ready_us // 1000
        used = {name.rsplit(".", 1)[0] for name in self.features}
        self.used_channels = sorted(self.channels.index(name) for name in used)
        if self.mode is not None:
            require(len(self.features) == self.embedding.features and self.times_us[0] > 0, "plan")
            # These two have an entry for each of the used channels.
            self.log_offsets: "Sequence[float]" = plan["log_offsets"]
            self.limits: "dict[str, Any]" = sections["limits"]
            self._check_limits(len(used))

    def _check_limits(self, sensors: int) -> None:
        limits = self.limits
        require(len(self.log_offsets) == len(limits["stuck_samples"]) == sensors, "limits")
        require(len(limits["credible"]) == len(limits["usual"]) == 2 * sensors, "limits")
        require(len(limits.get("spreads", self.log_offsets)) == sensors, "limits")
        classes, rest = divmod(len(limits["class_levels"]), sensors)
        require(rest == 0 and -1 <= limits["clean_class"] < classes, "limits")


def _filled(record: "Any", section: "dict[str, Any]") -> "Any":
    for name, value in section.items():
        setattr(record, name, value)
    return record
