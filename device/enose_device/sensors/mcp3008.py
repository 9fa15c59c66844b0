"""The MCP3008 10-bit ADC. Source: Microchip's datasheet DS21295D, section 5 and figure 5-1.

It runs on the microcontroller's 3.3 V. Its SPI is done in software, so any four pins will do.

In a board file's [adcs]:
    mcp = { kind = "mcp3008", clk = 18, din = 19, dout = 16, cs = 20 }
"""

from enose_device.faults import FULL_SCALE, MISSING, ZERO, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CLOCK_HZ = const(250_000)  # slow enough for its sampling capacitor to charge through a divider
_START = const(0x01)  # placed so that the result ends with the third byte
_SINGLE_ENDED = const(0x80)
_NULL_BIT = const(0x04)
_STEPS = const(1024)
_AVERAGED = const(4)


class Driver(SensorChip):
    def __init__(self, settings: dict, rig: "Any") -> None:
        self._select = rig.machine.Pin(settings["cs"])
        self._select.init(self._select.OUT, value=1)
        clk, din, dout = (rig.machine.Pin(settings[name]) for name in ("clk", "din", "dout"))
        self._spi = rig.machine.SoftSPI(baudrate=_CLOCK_HZ, sck=clk, mosi=din, miso=dout)
        dout.init(dout.IN, dout.PULL_UP)  # so that with no chip the null bit is high
        self._volts_per_count = settings["reference_v"] / _STEPS
        self._request = bytearray((_START, 0, 0))
        self._reply = bytearray(3)

    def read(self, number: int) -> float:
        self._request[1] = _SINGLE_ENDED | number << 4
        total = 0
        for _ in range(_AVERAGED):
            total += self._convert()
        if total <= _AVERAGED:  # its offset may be a step
            raise BadReading(ZERO)
        if total == (_STEPS - 1) * _AVERAGED:
            raise BadReading(FULL_SCALE)
        return total * self._volts_per_count / _AVERAGED

    def _convert(self) -> int:
        reply = self._reply
        self._select.value(0)
        try:
            self._spi.write_readinto(self._request, reply)
        finally:
            self._select.value(1)
        if reply[1] & _NULL_BIT:
            raise BadReading(MISSING)
        return (reply[1] & 0x03) << 8 | reply[2]


if ON_HOST:
    from typing import Annotated

    from msgspec import Meta

    from enose_device.sensors import LOGIC_V, ChipSettings, Scale

    class Settings(ChipSettings, frozen=True):
        clk: int
        din: int
        dout: int
        cs: int
        reference_v: Annotated[float, Meta(ge=0.25, le=3.6)] = LOGIC_V

        is_adc = True
        shared_pins = ("clk", "din", "dout")

        def inputs(self, microcontroller: "Any") -> range:
            return range(8)

        def pins(self) -> "dict[str, int]":
            return {"clk": self.clk, "din": self.din, "dout": self.dout, "cs": self.cs}

        def busy_s(self, readings: int, bus_hz: float) -> float:
            return _AVERAGED * super().busy_s(readings, bus_hz)

        @property
        def scale(self) -> Scale:
            return Scale(self.reference_v / _STEPS, _STEPS - 1)
