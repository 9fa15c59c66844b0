"""Functions that use the whole of the translated subset, where C and Python are apt to differ."""

import math
from math import floor, isfinite, log

from enose_shared.portable import NAN, const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from enose_shared.portable import (
        Floats,
        FloatTable,
        Index,
        Int64,
        IntTable,
        Shorts,
        ShortTable,
    )

_BIT = const(20)  # beyond an AVR's int
_BELOW = const(-3)
WEIGHTS = (0.5, 0.25, 2)


class Part:
    total: int  # of all that was added
    never_used: str


class Whole:
    """Tables, and parts that may be the same one."""

    count: "Index"
    shorts: "ShortTable"
    ints: "IntTable"
    floats: "FloatTable"
    work: "Shorts"
    history: "Floats"
    parts: "list[Part]"
    first: Part


def new_whole():
    whole, shared, other = Whole(), Part(), Part()
    shared.total, other.total = 5, -7
    whole.count, whole.first, whole.parts = 3, shared, [shared, other, shared]
    whole.shorts, whole.ints = [65535, 1, 40000], [-(2**31) + 1, 70000, 0]
    whole.floats, whole.work, whole.history = [0.1, -2.5e-20, 3e20], [0, 9, 0], [0.0] * 3
    return whole


def division(whole: Whole, a: int, b: int) -> int:
    return a // b * 1000 + a % b + (a >> 2) - -_BELOW + int(a / b * 0.999) + round(a / 2)


def sixteen_bits(whole: Whole, a: int, b: int) -> int:
    whole.work[0] = abs(a)
    gap = whole.work[1] - whole.shorts[0] + -whole.shorts[2] + whole.shorts[2] * 3 + 300 * 300
    bits = 1 << _BIT | 1 << abs(b) % 24 | 511 >> abs(b) % 24 ^ ~a & 0xFF00
    return gap + bits + (whole.work[0] > 500) + (whole.shorts[0] if a > 0 else -1)


def sixty_four_bits(whole: Whole, a: int, b: int) -> int:
    product: Int64 = a
    product *= whole.ints[0]
    widened = 1
    widened = widened + product * whole.ints[1] // 2147483648000
    return max(min(widened, 1000000, product // b), -999999)


def loops(whole: Whole, a: int, b: int) -> int:
    """Limits are read once, and a variable outlives its block."""
    total = 0
    limit = abs(b) % 5
    for step in range(limit):
        limit += 1  # and the loop does not see it??/
        total += step
    for step in range(10, _BELOW, -4):
        if step == 10:
            double = a
        elif step < 0 or (a > 0 and not b > 0):
            break
        else:
            double += step
            continue
        total += double
    while True:
        total -= 7
        if not total > 0:
            return total + double + limit


def records(whole: Whole, a: int, b: int) -> int:
    for number in range(whole.count):
        _add(whole.parts[number], a if b < number <= 2 else number, b)
        whole.first.total += number * 30000 + (whole.count << 15)
    return whole.first.total - whole.parts[1].total


def _add(part: Part, amount: int, unused: int) -> None:
    # A comment of its own.
    part.total += amount


def floats(whole: Whole, a: int, b: int) -> float:
    total = 0
    for number in range(len(WEIGHTS)):
        total += WEIGHTS[number] * a
        whole.history[number] = total
    missing = NAN if a > 0 else whole.floats[1] * whole.floats[2]
    if missing != missing and not isfinite(max(missing, 1.0)):
        total += min(2.0, missing)
    total -= abs(b) ** 0.5 - (whole.history[0] - floor(-a / 8)) / 3
    return total + log(abs(b)) * math.pi + math.sqrt(abs(float(a))) + whole.floats[0]


COMPARED = (division, sixteen_bits, sixty_four_bits, loops, records, floats)
