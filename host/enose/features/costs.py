"""What features cost a board, so that a search can keep within its memory and its time.

benchmarks/pico_model.py sets these estimates beside what it measures on an emulated Pico.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import get_type_hints

from enose.features.catalogue import layout_for, sensors_of
from enose.features.plan import SniffPlan
from enose_shared import response, window

# MicroPython's heap, beside the records: the lists and tuples that lead to each thing.
_METER_BYTES = 800
_SENSOR_BYTES = 160
_TRACK_BYTES = 80
_STATE_BYTES = 48
_OUTPUT_BYTES = 40
_NAME_BYTES = 28  # beside its text

# One sample on a Pico at 125 MHz.
_SAMPLE_US = 200
_SENSOR_US = 40
_LOG_US = 50
_STEP_US = {"cycle": 90, "window": 120}  # of a track or a state; a stream has two of each


def state_bytes(names: Sequence[str], plan: SniffPlan) -> int:
    """The most heap that measuring these features takes on a 32-bit MicroPython board."""
    layout = layout_for(names, plan)
    track = response.Track if plan.mode == "cycle" else window.Track
    lane = (_TRACK_BYTES + _record_bytes(track)) * len(layout.tracks) + _OUTPUT_BYTES * len(names)
    for specs in layout.states:
        for spec in specs:
            kept = 48 + 4 * spec.slots if "slots" in spec.constants() else 0
            lane += _STATE_BYTES + _record_bytes(spec.family.State) + kept
    classes = max((len(each.class_levels) for each in plan.limits), default=0)
    sensors = (_SENSOR_BYTES + 4 * classes) * len(sensors_of(names, plan))
    text = sum(_NAME_BYTES + len(name.encode()) for name in names)
    lanes = 1 if plan.mode == "cycle" else 2
    return lanes * (_METER_BYTES + lane) + sensors + text


def sample_cost_us(names: Sequence[str], plan: SniffPlan) -> int:
    """About how long a Pico takes over one sample of an exposure or a stream."""
    layout = layout_for(names, plan)
    steps = len(layout.tracks) + sum(map(len, layout.states))
    logs = sum(logged for _, logged in layout.tracks)
    sensors = len(sensors_of(names, plan))
    return _SAMPLE_US + _SENSOR_US * sensors + _LOG_US * logs + _STEP_US[plan.mode] * steps


@cache
def _record_bytes(record: type) -> int:
    """An object, its table of fields with room to spare, and a block for each float."""
    kinds = Counter(get_type_hints(record).values())
    return 24 + 9 * kinds.total() + 16 * kinds[float]
