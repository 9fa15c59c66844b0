"""Stripped source must be the same program."""

from enose.board.flashing.stripping import stripped

PROGRAM = b'''
"""A docstring."""
from decimal import Decimal
from math import sqrt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from nowhere import Nothing
scale = 2
calls = 0

class Record:
    declared_only: Decimal

def work(numbers: "Nothing", offset: Decimal = 0):
    global calls
    calls += 1
    running_total: float = 0
    def add(number):
        nonlocal running_total
        running_total += number
    for each_number in [scale * len(numbers)] + [scale for scale in numbers]:
        add(each_number)
    try:
        square_root = sqrt(-1)
    except ValueError as error:
        square_root = len(str(error)) > 0
    return running_total + offset, square_root, calls
'''


def test_it_computes_what_it_did_without_the_names_that_cost_memory():
    before, after = {}, {}
    exec(PROGRAM, before)
    exec(text := stripped(PROGRAM), after)
    assert after["work"]([1, 5], offset=3) == before["work"]([1, 5], offset=3) == (13, True, 1)
    gone = (b"docstring", b"Decimal", b"TYPE_CHECKING", b"declared_only", b"each_number")
    assert not [name for name in gone if name in text]
