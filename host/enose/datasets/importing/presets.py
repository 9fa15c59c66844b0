"""The public data sets that `--preset` knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    options: Mapping[str, Any]  # those that the user does not give
    columns: tuple[str, ...]  # the names that the files lack
    files: str  # a regular expression for the names of the data files
    unit: str = ""  # that its readings are stored in
    labels: Mapping[str, str] = field(default_factory=dict)


_DRIFT_FEATURES = (
    "dR",
    "dR_norm",
    *(f"ema_{way}_{alpha}" for way in ("rise", "fall") for alpha in ("001", "01", "1")),
)
_DRIFT_GASES = ("ethanol", "ethylene", "ammonia", "acetaldehyde", "acetone", "toluene")

PRESETS = {
    "wine": Preset(
        {
            "rate_hz": 18.5,
            "baseline_s": 10.0,
            "exposure_s": 80.0,
            "group": r"([^/]+)_R\d+[^/]*$",
            "unit": "kohm",
        },
        ("humidity", "temperature", "MQ-3_1", "MQ-4_1", "MQ-6_1", "MQ-3_2", "MQ-4_2", "MQ-6_2"),
        files=r"_R\d+",
        unit="ohm",  # as a board reads
    ),
    "drift": Preset(
        {"table": True, "group": r"(?i)(batch\d+)[^/]*$", "amount_unit": "ppm"},
        tuple(f"S{sensor}.{feature}" for sensor in range(1, 17) for feature in _DRIFT_FEATURES),
        files=r"(?i)batch\d+",
        labels={str(number): gas for number, gas in enumerate(_DRIFT_GASES, 1)},
    ),
    "turbulent": Preset(
        {
            "baseline_s": 60.0,
            "exposure_s": 180.0,
            "time_unit": "s",
            "label": r"\d+_Et_._(CO|Me)_.",
            "group": r"\d+_(Et_._(?:CO|Me)_.)",
        },
        (
            *("time", "temperature", "humidity", "TGS2600", "TGS2602_1", "TGS2602_2"),
            *("TGS2620_1", "TGS2612", "TGS2620_2", "TGS2611", "TGS2610"),
        ),
        files=r"\d+_Et_._(CO|Me)_.",
        labels={"Me": "methane"},
    ),
}
