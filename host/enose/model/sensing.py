"""The stages before the embedding: which channels are read, when, and what is measured on them."""

from collections.abc import Sequence

import numpy as np

from enose.features.catalogue import ready_at_s, recipe_of
from enose.features.plan import SniffPlan
from enose.model.grid import Section, shorts
from enose.model.training_set import Values


def sensing_sections(
    plan: SniffPlan, features: Sequence[str], baseline_range: Values | None
) -> list[Section]:
    """`baseline_range` has, for each channel, the levels in clean air that count as not moved."""
    return [
        {
            "stage": "channels",
            "names": plan.channels,
            "units": plan.units,
            "baseline_limits": np.array(() if baseline_range is None else baseline_range, "<f4"),
        },
        {
            "stage": "preprocessing",
            "mode": plan.mode,
            "rate_hz": plan.rate_hz,
            "times_us": plan.times_us,
        },
        {
            "stage": "features",
            "names": features,
            "ready_us": round(1e6 * max(ready_at_s(name, plan) for name in features)),
            "recipes": shorts([recipe_of(name, plan) for name in features]),
        },
    ]
