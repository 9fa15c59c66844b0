"""The header of a model file of version 1 or 2, rewritten as today's.

Those files hold the same numbers in one fixed order, so each array is still read where it lies.
"""

import struct

from enose_shared.guard import NEVER_STUCK
from enose_shared.portable import INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

_KERNEL_FACTORS = 320
# They numbered the features by their place here.
_KINDS = {
    "cycle": "max_response max_slope min_slope t30 t60 t90 integral sample_1 sample_2 sample_3 "
    "sample_4 sample_5 sample_6 sample_7 sample_8 sample_9 dr dr_norm ema_rise_10 ema_rise_100 "
    "ema_rise_1000 ema_fall_10 ema_fall_100 ema_fall_1000 baseline",
    "window": "mean std slope min max",
}
_FAMILIES = {
    "cycle": "ema integral levels peak rise_times samples slopes",
    "window": "deviation extremes mean trend",
}


def migrate(old: "dict[str, Any]", file: "BinaryIO") -> "dict[str, Any]":
    """`file` stands at the first array. Those that have become fields are read here."""
    counts = {"centres": 0, "stretch": 0}
    counts.update(old["counts"])
    start = file.tell()

    def numbers(offset: int, typecode: str, count: int) -> "tuple[int, ...]":
        file.seek(start + offset)
        return struct.unpack(f"<{count}{typecode}", file.read(count * struct.calcsize(typecode)))

    def array(name: str, typecode: str, count: "int | None" = None) -> "list[Any]":
        return [name, typecode, counts[name] if count is None else count]

    dimensions, count, classes, k, margin_k, decision_unit, square_limit = numbers(0, "i", 7)
    recipes_at = 4 * sum(counts[name] for name in ("shape", "scaling", "projection", "tables"))
    recipes_at += 2 * (counts["vectors"] + counts["curve"])
    recipes = numbers(recipes_at, "H", counts["recipes"])
    baselines_at = recipes_at + 2 * len(recipes)
    baselines = numbers(baselines_at, "f", counts["baseline_limits"])
    stretch_at = baselines_at + 4 * len(baselines) + 2 * counts["centres"]
    spread, ratio_permille = numbers(stretch_at, "i", counts["stretch"]) or (0, 0)
    file.seek(start)

    classifier: "dict[str, Any]" = {"stage": "knn" if k else "svm", "count": count}
    if k:
        arrays = [array("prototypes", "H", counts["vectors"]), array("direction", "i", dimensions)]
        classifier.update(k=k, margin_k=margin_k, arrays=arrays)
    else:
        arrays = [
            array("vectors", "H"),
            array("factors", "i", _KERNEL_FACTORS),
            array("intercepts", "i", classes * (classes - 1) // 2),
            array("coefficients", "i", count * (classes - 1)),
        ]
        classifier.update(decision_unit=decision_unit, arrays=arrays)
    kinds = _KINDS.get(old["mode"], "").split()
    used = sorted({recipes[at] for at in range(0, len(recipes), 3)})
    no_limits = [-INFINITY, INFINITY] * len(used)
    old["sections"] = [
        {
            "stage": "float_embedding",
            "features": counts["scaling"] // 3,
            "dimensions": dimensions,
            "arrays": [array("shape", "i"), array("scaling", "f"), array("projection", "f")],
        },
        classifier,
        {"stage": "confidence", "steps": counts["curve"] - 1, "arrays": [array("curve", "H")]},
        {
            "stage": "features",
            "names": [
                old["channels"][recipes[at]]
                + (".log_" if recipes[at + 1] else ".")
                + kinds[recipes[at + 2]]
                for at in range(0, len(recipes), 3)
            ],
            "families": _FAMILIES.get(old["mode"], "").split(),
            "ready_us": old["ready_us"],
            "arrays": [array("recipes", "H")],
        },
        {"stage": "channels", "names": old["channels"], "units": []},
        {
            "stage": "limits",
            "stuck_samples": [NEVER_STUCK] * len(used),
            "credible": no_limits,
            "usual": [each for at in used for each in baselines[2 * at : 2 * at + 2]] or no_limits,
            "class_levels": [],
            "clean_class": -1,
            "arrays": [array("baseline_limits", "f")],
        },
        {
            "stage": "preprocessing",
            "mode": old["mode"],
            "rate_hz": old["rate_hz"],
            "times_us": old["times_us"],
            "log_offsets": [0.0] * len(used),
        },
    ]
    arrays = [array("centres", "H"), array("stretch", "i")]
    novelty = {"stage": "novelty", "square_limit": square_limit}
    if ratio_permille:
        ratio = {"stage": "distance_ratio", "spread": spread, "ratio_permille": ratio_permille}
        old["sections"] += [dict(ratio, arrays=arrays), novelty]
    else:
        old["sections"].append(dict(novelty, arrays=arrays))
    return old
