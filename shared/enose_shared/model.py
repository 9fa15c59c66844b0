"""A model on a board: its file's sections as stages, and a verdict on a row of features."""

import sys

from enose_shared.embedding import Embedding, embed
from enose_shared.heads import Verdict
from enose_shared.model_file import new_array, read_header, require
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, BinaryIO

MAX_DIMENSIONS = const(65535)
_BEFORE_HEADS = ("channels", "limits", "preprocessing", "features", "embedding")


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
            self._take_embedding(sections["embedding"])
            self._take_heads(header["sections"])
            self._take_sensing(sections)
        except (AttributeError, KeyError, IndexError, TypeError):
            raise ValueError("model file is damaged: bad header")

    def classify(self, values: "Sequence[float]") -> "tuple[str, str | None, int]":
        """The label, the nearest class, and the label's confidence in thousandths.

        `values` are the model's features in order. If one is not finite, no class is nearest.
        """
        verdict = self.judge(values)
        if verdict.nearest < 0:
            return self.unknown_label, None, 0
        nearest = self.labels[verdict.nearest]
        label = self.unknown_label if verdict.unknown else nearest
        return label, nearest, verdict.confidence_permille

    def judge(self, values: "Sequence[float]") -> Verdict:
        """All that the heads make of a row of the model's features."""
        singles = self._singles  # so that a port with double floats sees what a board would
        scaled, point = self._scaled, self._point
        if len(values) != len(scaled):
            raise ValueError(f"the model takes {len(scaled)} features, not {len(values)}")
        for feature in range(len(scaled)):
            singles[0] = values[feature]
            scaled[feature] = singles[0]
        verdict = Verdict()
        if embed(self.embedding, scaled, point):
            verdict.unknown = False
            for judge, head in self._judges:
                judge(head, scaled, point, verdict)
        return verdict

    def _take_embedding(self, section: "dict[str, Any]") -> None:
        self.embedding = embedding = _filled(Embedding(), section)
        features, dimensions = embedding.features, embedding.dimensions
        require(0 < dimensions <= MAX_DIMENSIONS, "dimensions")
        require(len(embedding.scaling) == 3 * features > 0, "scaling")
        embedding.projected = len(embedding.projection) > 0
        if embedding.projected:
            require(len(embedding.projection) == features * dimensions, "projection")
        else:
            require(features == dimensions, "dimensions")
        embedding.offsets = [0.0] * dimensions
        self._singles = new_array("f", 1)
        self._scaled: "Any" = [0.0] * features
        self._point = new_array("H", dimensions)

    def _take_heads(self, sections: "list[dict[str, Any]]") -> None:
        self.heads: "list[tuple[str, Any]]" = []  # each one's name and record, in order
        self._judges = []
        _import_head("election")  # which others import, so it must be there without viper too
        for section in sections:
            if section["stage"] not in _BEFORE_HEADS:
                module = _import_head(section["stage"])
                head = _filled(module.Head(), section)
                head.classes, head.dimensions = len(self.labels), self.embedding.dimensions
                module.prepare(head, self.embedding.features)
                self.heads.append((section["stage"], head))
                self._judges.append((module.judge, head))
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
        classes, rest = divmod(len(limits["class_levels"]), sensors)
        require(rest == 0 and -1 <= limits["clean_class"] < classes, "limits")


def _filled(record: "Any", section: "dict[str, Any]") -> "Any":
    for name, value in section.items():
        setattr(record, name, value)
    return record


def _import_head(name: str) -> "Any":
    """A module of enose_shared.heads, as bytecode if this MicroPython has no viper."""
    dotted = "enose_shared.heads." + name
    try:
        __import__(dotted)
    except ImportError:
        raise ValueError(f"model file has a {name} head: upgrade enose")
    except SyntaxError:  # such a build does not know the decorator
        with open(__file__[: -len("model.py")] + "heads/" + name + ".py") as file:
            source = file.read().replace("@micropython.", "#")
        names: "dict[str, Any]" = {}
        exec(source, names)
        sys.modules[dotted] = type(name, (), names)  # type: ignore[assignment]
    return sys.modules[dotted]
