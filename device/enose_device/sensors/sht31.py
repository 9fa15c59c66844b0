"""The SHT31 temperature and humidity sensor. Source: Sensirion's SHT3x-DIS datasheet.

In a board file's [adcs]:
    air = { kind = "sht31", address = 0x44 }
"""

from enose_device.faults import MISSING, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MEASURE = b"\x24\x00"  # one shot at high repeatability, without clock stretching
_MEASURE_MS = const(16)
_PERIOD_MS = const(1000)  # more often would only warm it


def crc8(high: int, low: int) -> int:
    crc = 0xFF
    for byte in (high, low):
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31 if crc & 0x80 else crc << 1) & 0xFF
    return crc


class Driver(SensorChip):
    """A shot begins in one sample and is fetched in a later one, so only the first waits."""

    def __init__(self, settings: dict, rig: "Any") -> None:
        self._i2c = rig.i2c
        self._clock = rig.clock
        self._address = settings["address"]
        self._reply = bytearray(6)
        self._started_ms = None
        self._measuring = False

    def measure(self) -> None:
        is_first = self._started_ms is None
        if is_first or (not self._measuring and self._is_older_than(_PERIOD_MS)):
            self._started_ms = self._clock.ticks_ms()
            self._i2c.writeto(self._address, _MEASURE)
            self._measuring = True
            if is_first:
                self._clock.sleep_ms(_MEASURE_MS + 1)
        if self._measuring and self._is_older_than(_MEASURE_MS):
            self._measuring = False
            self._fetch()

    def _is_older_than(self, duration_ms: int) -> bool:
        age_ms = self._clock.ticks_diff(self._clock.ticks_ms(), self._started_ms)
        return not 0 <= age_ms <= duration_ms

    def _fetch(self) -> None:
        reply = self._reply
        self._i2c.readfrom_into(self._address, reply)
        if crc8(reply[0], reply[1]) != reply[2] or crc8(reply[3], reply[4]) != reply[5]:
            raise BadReading(MISSING)
        temperature_c = -45 + 175 * (reply[0] << 8 | reply[1]) / 65535
        self.climate = temperature_c, 100 * (reply[3] << 8 | reply[4]) / 65535


if ON_HOST:
    from enose_device.sensors import ChipSettings

    class Settings(ChipSettings, frozen=True):
        address: int = 0x44

        has_climate = True
        addresses = (0x44, 0x45)
