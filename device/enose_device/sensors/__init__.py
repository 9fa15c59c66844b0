"""Sensor chips, one to a file. A board file's `kind` is the file's name.

A file defines `Driver(SensorChip)`, which runs on the board, and under `if ON_HOST:` it defines
`Settings(ChipSettings)`, which checks the chip's table in a board file. `enose flash` leaves out
those blocks, and the files of chips that the board does not have.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ON_HOST = sys.implementation.name != "micropython"


class SensorChip:
    """For each sample the rig calls `measure`, then `start` and `read` for each input it wants.

    A reading that cannot be used raises BadReading, and an OSError means that the chip is missing.
    The constructor must not need an answer, since a chip may be plugged in later.
    """

    climate: "tuple[float, float] | None" = None  # degrees Celsius, percent relative humidity

    def __init__(self, settings: dict, rig: "Any") -> None:
        """`settings` are the fields of `Settings`. The rig lends its bus, pins and clock."""
        self.settings = settings
        self.rig = rig

    def measure(self) -> None:
        """Do what is done once a sample, whichever inputs are wanted."""

    def start(self, number: int) -> None:
        """Begin a conversion, so that several chips convert side by side."""

    def read(self, number: int) -> float:
        """The value of an input, in the unit that `Settings` gives."""
        raise NotImplementedError


if ON_HOST:
    from collections.abc import Collection, Iterator
    from typing import ClassVar

    from msgspec import Struct

    LOGIC_V = 3.3
    CLAMP_V = 0.3  # a pin's protection diode conducts this far above the chip's supply
    _CODE_S_PER_READING = 0.0006

    class ChipSettings(Struct, frozen=True, forbid_unknown_fields=True):
        """A subclass's fields are the keys of the chip's table. It overrides what else differs."""

        unit: ClassVar[str] = "V"  # of what `read` gives
        is_adc: ClassVar[bool] = False  # the user wires a circuit to each of its inputs
        inputs_are_pins: ClassVar[bool] = False  # of the microcontroller
        has_climate: ClassVar[bool] = False
        addresses: ClassVar[Collection[int]] = ()  # on I2C, for its field `address`
        bus_bits: ClassVar[int] = 0  # on I2C, for each reading
        shared_pins: ClassVar[Collection[str]] = ()  # keys of `pins` that are on a bus
        conversion_s: ClassVar[float] = 0.0  # the least time from `start` to `read`

        def inputs(self, microcontroller: "Any") -> Collection[int]:
            """The numbers that a channel's `input` can be."""
            return ()

        def pins(self) -> dict[str, int]:
            """The microcontroller's pins that it drives or pulls up, by their keys."""
            return {}

        def busy_s(self, readings: int, bus_hz: float) -> float:
            """The time that it takes of each sample, besides `conversion_s`."""
            return readings * (_CODE_S_PER_READING + self.bus_bits / bus_hz)

        def tuned(self, conversion_s: float) -> "dict[str, Any]":
            """Further settings for the driver, given the time that each conversion may take."""
            return {}

        def problems(self) -> Iterator[str]:
            """What is wrong with the table that its types don't show, each with its cure."""
            return iter(())

        @property
        def bus_address(self) -> int:
            return getattr(self, "address", 0)

        @property
        def power_v(self) -> float:
            """Its own supply."""
            return getattr(self, "supply_v", LOGIC_V)

        @property
        def scale(self) -> "Scale | None":
            """How its counts become volts, if it gives volts."""
            return None

    class Scale(Struct, frozen=True):
        volts_per_count: float
        top_count: int  # which stands for that voltage or any above
        counts_per_step: int = 1  # where the counts are finer than the converter
