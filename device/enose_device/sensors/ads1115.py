"""The ADS1115 16-bit ADC, in single shots. Source: Texas Instruments' datasheet SBAS444.

In a board file's [adcs]:
    ads = { kind = "ads1115", address = 0x48, supply_v = 5.0, range_v = 6.144 }
"""

from enose_device.faults import FULL_SCALE, MISSING, TIMEOUT, ZERO, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_CONVERSION_REGISTER = const(0)
_CONFIG_REGISTER = const(1)
_START_OR_IDLE = const(0x80)  # the OS bit; this and the next two are in the config's high byte
_SINGLE_ENDED = const(0x40)
_SINGLE_SHOT = const(0x01)
_NO_COMPARATOR = const(0x03)
_RANGES_MV = (6144, 4096, 2048, 1024, 512, 256)
_SAMPLES_PER_S = (8, 16, 32, 64, 128, 250, 475, 860)
_ZERO_COUNTS = const(8)  # a grounded input reads a few counts of offset and noise
_TOP_COUNT = const(32767)
_SAME_RAIL = 1.1  # supplies within this ratio


class Driver(SensorChip):
    def __init__(self, settings: dict, rig: "Any") -> None:
        self._i2c = rig.i2c
        self._clock = rig.clock
        self._address = settings["address"]
        range_v = settings["range_v"]
        # Up to 0.2.0, board.json had one data rate for all chips.
        samples_per_s = settings.get("samples_per_s") or rig.config["samples_per_s"]
        self._volts_per_count = range_v / (_TOP_COUNT + 1)
        # It measures no higher than its own supply. If that is the sensors' too, no input gets
        # there, whatever its true level; but a lower rail is a limit.
        supply_v, self._full_counts = settings["supply_v"], _TOP_COUNT
        if any((each["supply_v"] or 0) > _SAME_RAIL * supply_v for each in rig.config["channels"]):
            self._full_counts = min(_TOP_COUNT, int(supply_v / self._volts_per_count))
        self._mode = _SINGLE_ENDED | _RANGES_MV.index(round(range_v * 1000)) << 1 | _SINGLE_SHOT
        self._request = bytearray((0, _SAMPLES_PER_S.index(samples_per_s) << 5 | _NO_COMPARATOR))
        self._reply = bytearray(2)
        self._conversion_us = 1_000_000 // samples_per_s
        self._started_us = 0
        self._may_be_busy = True

    def start(self, number: int) -> None:
        if self._may_be_busy:
            # A busy chip ignores the start, and would hand over another input's result.
            self._started_us = self._clock.ticks_us()
            self._wait_until_idle()
        self._may_be_busy = True
        self._request[0] = _START_OR_IDLE | number << 4 | self._mode
        self._i2c.writeto_mem(self._address, _CONFIG_REGISTER, self._request)
        self._started_us = self._clock.ticks_us()

    def read(self, number: int) -> float:
        reply = self._reply
        remaining_ms = (self._conversion_us - self._elapsed_us()) // 1000
        if remaining_ms > 0:
            self._clock.sleep_ms(remaining_ms)
        self._wait_until_idle()
        if reply != self._request:
            raise BadReading(MISSING)  # it lost power meanwhile, or is another kind of chip
        self._i2c.readfrom_mem_into(self._address, _CONVERSION_REGISTER, reply)
        self._may_be_busy = False
        counts = reply[0] << 8 | reply[1]
        if counts <= _ZERO_COUNTS or counts & 0x8000:
            raise BadReading(ZERO)
        if counts >= self._full_counts:
            raise BadReading(FULL_SCALE)
        return counts * self._volts_per_count

    def _elapsed_us(self) -> int:
        return self._clock.ticks_diff(self._clock.ticks_us(), self._started_us)

    def _wait_until_idle(self) -> None:
        while True:
            # The clock is read first, so that a pause in this program is not taken for a time-out.
            late = self._elapsed_us() > 2 * self._conversion_us + 1000
            self._i2c.readfrom_mem_into(self._address, _CONFIG_REGISTER, self._reply)
            if self._reply[0] & _START_OR_IDLE:
                return
            if late:
                raise BadReading(TIMEOUT)


if ON_HOST:
    from typing import Annotated

    from msgspec import Meta

    from enose_device.sensors import ChipSettings, Scale

    _SLOWEST_CLOCK = 0.9  # its oscillator is good to 10%

    class Settings(ChipSettings, frozen=True):
        address: int
        supply_v: Annotated[float, Meta(ge=2, le=5.5)]
        range_v: float

        is_adc = True
        addresses = range(0x48, 0x4C)
        bus_bits = 150
        conversion_s = 1 / (_SAMPLES_PER_S[-1] * _SLOWEST_CLOCK)

        def inputs(self, microcontroller: "Any") -> range:
            return range(4)

        def tuned(self, conversion_s: float) -> "dict[str, Any]":
            """The slowest data rate that keeps up, since that is the quietest."""
            fitting = (rate for rate in _SAMPLES_PER_S if rate * _SLOWEST_CLOCK * conversion_s >= 1)
            return {"samples_per_s": next(fitting, _SAMPLES_PER_S[-1])}

        def problems(self) -> "Iterator[str]":
            ranges_v = tuple(range_mv / 1000 for range_mv in _RANGES_MV)
            if self.range_v not in ranges_v:
                yield f"range_v is {self.range_v:g}. Use one of {ranges_v}."

        @property
        def scale(self) -> Scale:
            return Scale(self.range_v / (_TOP_COUNT + 1), _TOP_COUNT)
