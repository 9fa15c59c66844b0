"""The types of shared code, and stand-ins for names that only MicroPython's compiler knows.

`int` is 32 bits in C and `float` is single on a board. An array is a list or an `array` on
MicroPython, a NumPy array under numba and a pointer in C. A table is an array that is only read,
so an AVR keeps it in flash.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Protocol, TypeAlias, TypeVar

    _Read = TypeVar("_Read", covariant=True)
    _Item = TypeVar("_Item")

    class _Table(Protocol[_Read]):
        def __len__(self) -> int: ...
        def __iter__(self) -> Iterator[_Read]: ...
        def __getitem__(self, __index: int) -> _Read: ...

    class _Array(_Table[_Item], Protocol[_Item]):
        def __setitem__(self, __index: int, __item: _Item) -> None: ...

    Index: TypeAlias = int  # a position in an array, or a length: 16 bits on an AVR
    Int64: TypeAlias = int
    Micros: TypeAlias = int  # of 32 bits in C, unless a sniff is too long for that
    Floats: TypeAlias = _Array[float]
    Ints: TypeAlias = _Array[int]
    Shorts: TypeAlias = _Array[int]  # unsigned, of 16 bits
    FloatTable: TypeAlias = _Table[float]
    IntTable: TypeAlias = _Table[int]
    ShortTable: TypeAlias = _Table[int]

    class ptr32:
        """Viper's pointer: an annotation, and a cast from an array."""

        def __init__(self, numbers: Any) -> None: ...
        def __getitem__(self, __index: int) -> int: ...
        def __setitem__(self, __index: int, __item: int) -> None: ...

    ptr16: TypeAlias = ptr32
else:
    Index = Int64 = Micros = int
    Floats = Ints = Shorts = FloatTable = IntTable = ShortTable = list

    def ptr32(numbers):
        return numbers

    ptr16 = ptr32


NAN = float("nan")
INFINITY = float("inf")


def const(number: int) -> int:
    return number


class micropython:
    @staticmethod
    def viper(function: "Any") -> "Any":
        return function

    native = viper
