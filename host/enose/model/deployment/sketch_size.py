"""The memory that a model's example sketch takes on an AVR, estimated without a compiler.

The constants are upper bounds for avr-gcc -Os. benchmarks/uno.py sets them beside real builds.
"""

import ast
import inspect
from collections.abc import Sequence
from functools import cache
from types import ModuleType
from typing import NamedTuple

from enose.features.costs import LANES, Part, parts_of
from enose.features.plan import SniffPlan
from enose.model.axes import Axes
from enose_shared.heads.svm import BASE, DIGITS
from enose_shared.onset import ONSET_HOLD_S

SHORT_TIMES_US = 2**30  # under it, a plan's lengths and one more step add up within 32 bits
SHARE = 0.68  # of RAM and of flash. The rest is for the stack, and for a display or other code

_LEAST_OWN_SHARE = 0.1  # of flash, for features and vectors, even if that passes SHARE
_SPARE_SHARE = 0.05  # is never used
_LARGEST_ARRAY_BYTES = 2**15 - 1
_NEAR_FLASH_BYTES = 2**16  # as far as a pointer reaches

# The Arduino core with Serial, the float routines, the embedding, and the mode's own code.
_FLASH_BYTES = {None: 7500, "window": 11300, "cycle": 15400}
_RAM_BYTES = {None: 200, "window": 260, "cycle": 335}
_SENSOR_RAM_BYTES = {"window": 26, "cycle": 18}
_SENSOR_FLASH_BYTES = 110
_CALLS_FLASH_BYTES = {"track": 50, "state": 30, "slots": 0}
_WATCHING_RAM_BYTES = 36  # of each channel, for settling and the onset
_HEAD_CODE_BYTES = {"knn": 2500, "svm": 2400, "amount": 2500}
_LONG_TIMES_CODE_BYTES = 4200
_FOLLOWING_CODE_BYTES = 1000
_BYTES_PER_OPERATION = 22
_STACK_BYTES = 228
_MOST_NEIGHBOURS = 9


class Size(NamedTuple):
    flash_bytes: int
    ram_bytes: int  # static, as the IDE reports it
    stack_bytes: int

    def fits(self, ram_bytes: int, flash_bytes: int) -> bool:
        return self.ram_bytes + self.stack_bytes <= ram_bytes and self.flash_bytes <= flash_bytes


class Sketch(NamedTuple):
    kind: str
    features: Sequence[str]
    axes: Axes
    labels: Sequence[str]
    plan: SniffPlan | None
    amount_units: int | None = None  # None if it gives no amounts

    def spare_bytes(self, vectors: int, ram_bytes: int, flash_bytes: int) -> tuple[int, ...]:
        """What is left of its share of static RAM, of all RAM, of flash, and of an array."""
        size, usable = self.size(vectors), 1 - _SPARE_SHARE
        bare_bytes = self._replace(features=()).size(0).flash_bytes
        allowed = max(SHARE * flash_bytes, bare_bytes + _LEAST_OWN_SHARE * flash_bytes)
        return (
            int(SHARE * ram_bytes) - size.ram_bytes,
            int(usable * ram_bytes) - size.ram_bytes - size.stack_bytes,
            int(min(allowed, usable * flash_bytes, _NEAR_FLASH_BYTES)) - size.flash_bytes,
            _LARGEST_ARRAY_BYTES - vectors * self._vector_bytes(),
        )

    def size(self, vectors: int) -> Size:
        plan, features, dimensions = self.plan, len(self.features), self.axes.total
        classes, mode = len(self.labels), plan.mode if plan else None
        names = [*self.labels, "out_of_range", *(plan.channels if plan else ())]
        name_bytes = 1 + max(len(name.encode()) for name in names)
        flash = _FLASH_BYTES[mode] + _HEAD_CODE_BYTES[self.kind] + name_bytes * (len(names) + 4)
        flash += features * (20 + 2 * dimensions) + vectors * self._vector_bytes()
        ram = _RAM_BYTES[mode] + 4 * dimensions + 12 * classes
        if self.kind == "knn":
            ram += 8 * _MOST_NEIGHBOURS
        else:
            pairs = classes * (classes - 1) // 2
            flash, ram = flash + 4 * (DIGITS * BASE + pairs), ram + 4 * pairs
        if self.amount_units is not None:
            each_class = 2 * features + self.amount_units * (2 * self.axes.amount + 4) + 26
            flash += _HEAD_CODE_BYTES["amount"] + 2 * features + classes * each_class
        stack = _STACK_BYTES + 12 * features + 2 * dimensions + 4 * name_bytes
        more = _measuring_size(self.features, plan) if plan else Size(0, 0, 0)
        return Size(flash + more.flash_bytes, ram + more.ram_bytes, stack + more.stack_bytes)

    def _vector_bytes(self) -> int:
        return 2 * self.axes.classifier + (4 if self.kind == "knn" else 4 * len(self.labels) - 2)


def part_size(part: Part, plan: SniffPlan) -> Size:
    if part.kind == "code":
        return Size(_code_bytes(part.owner[0]), 0, 0)
    if part.kind == "sensor":
        return Size(_SENSOR_FLASH_BYTES, _SENSOR_RAM_BYTES[plan.mode], 0)
    record = _record_bytes(part.record, _time_bytes(plan)) if part.record else 0
    lanes = LANES[plan.mode]
    return Size(
        lanes * (record + _CALLS_FLASH_BYTES[part.kind]), lanes * (record + 4 * part.slots), 0
    )


def _measuring_size(features: Sequence[str], plan: SniffPlan) -> Size:
    parts = [part_size(part, plan) for part in parts_of(features, plan)]
    flash, ram = sum(part.flash_bytes for part in parts), sum(part.ram_bytes for part in parts)
    if plan.mode == "cycle":
        lag = max(2, round(ONSET_HOLD_S * plan.rate_hz))  # samples wait for an onset to be proved
        ram += len(plan.channels) * (_WATCHING_RAM_BYTES + 4 * lag)
    else:
        ram += 4 * len(features)
    flash += 15 * LANES[plan.mode] * len(features) + 40 * len(plan.channels)
    flash += _LONG_TIMES_CODE_BYTES * (_time_bytes(plan) == 8)
    flash += _FOLLOWING_CODE_BYTES * (plan.clean_class is not None)
    return Size(flash, ram, 8 * len(plan.channels))


def _time_bytes(plan: SniffPlan) -> int:
    return 4 if sum(plan.times_us) < SHORT_TIMES_US else 8


@cache
def _record_bytes(record: type, time_bytes: int) -> int:
    """By the annotations as they are written: under CPython, `Micros` and `Index` are `int`."""
    sizes = {"bool": 1, "Index": 2, "Floats": 2, "Micros": time_bytes}
    fields = (n for n in ast.walk(ast.parse(inspect.getsource(record))) if type(n) is ast.AnnAssign)
    return sum(sizes.get(ast.unparse(field.annotation).strip("'"), 4) for field in fields)


@cache
def _code_bytes(family: ModuleType) -> int:
    functions = (f for f in ast.parse(inspect.getsource(family)).body if type(f) is ast.FunctionDef)
    operations = ast.BinOp, ast.Compare, ast.Call, ast.Assign, ast.AugAssign
    count = sum(isinstance(node, operations) for each in functions for node in ast.walk(each))
    return _BYTES_PER_OPERATION * count
