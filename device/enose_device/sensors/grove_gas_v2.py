"""Seeed's Grove Multichannel Gas Sensor v2, in volts.

Source: src/Multichannel_Gas_GMXXX.h and .cpp in Seeed's Seeed_Arduino_MultiGas library. Inputs
0 to 3 are its GM-102B, GM-302B, GM-502B and GM-702B.

In a board file's [adcs]:
    grove = { kind = "grove_gas_v2" }
"""

from enose_device.faults import FULL_SCALE, MISSING, ZERO, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_READ_COMMANDS = (b"\x01", b"\x03", b"\x05", b"\x07")
_HEATERS_ON = b"\xfe"
_PAUSE_MS = const(1)  # after each transfer
_TOP_COUNT = const(1023)
_VOLTS_PER_COUNT = 3.3 / _TOP_COUNT


class Driver(SensorChip):
    _heating = False

    def read(self, number: int) -> float:
        # A module that failed to answer may have lost power, and its heaters with it.
        heating, self._heating = self._heating, False
        if not heating:
            self._send(_HEATERS_ON)
        self._send(_READ_COMMANDS[number])
        counts = int.from_bytes(self.rig.i2c.readfrom(self.settings["address"], 4), "little")
        self.rig.clock.sleep_ms(_PAUSE_MS)
        if counts > _TOP_COUNT:
            raise BadReading(MISSING)  # another kind of chip
        if counts == 0:
            raise BadReading(ZERO)
        self._heating = True
        if counts == _TOP_COUNT:
            raise BadReading(FULL_SCALE)
        return counts * _VOLTS_PER_COUNT

    def _send(self, command: bytes) -> None:
        self.rig.i2c.writeto(self.settings["address"], command)
        self.rig.clock.sleep_ms(_PAUSE_MS)


if ON_HOST:
    from enose_device.sensors import ChipSettings, Scale

    class Settings(ChipSettings, frozen=True):
        address: int = 0x08

        addresses = range(0x08, 0x78)  # Seeed's library can store another in the module
        bus_bits = 70

        def inputs(self, microcontroller: "Any") -> range:
            return range(len(_READ_COMMANDS))

        def busy_s(self, readings: int, bus_hz: float) -> float:
            return super().busy_s(readings, bus_hz) + readings * 2 * _PAUSE_MS / 1000

        @property
        def scale(self) -> Scale:
            return Scale(_VOLTS_PER_COUNT, _TOP_COUNT)
