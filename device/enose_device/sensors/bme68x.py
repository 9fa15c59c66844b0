"""The BME680 and BME688 on I2C: ohms at each step of a heater profile, and the climate.

Sources: Bosch's BME680 datasheet, and bme68x.c and bme68x_defs.h in its BME68x_SensorAPI, whose
names the calibration's numbers have. Input 0 is the first step.

In a board file's [adcs]:
    bme = { kind = "bme68x", heater = [{ temperature_c = 320, duration_ms = 100 }] }
"""

import struct

from enose_device.faults import HEATER, MISSING, TIMEOUT, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Registers.
_HEATER_TRIM = const(0x00)
_FIELD = const(0x1D)
_RES_HEAT_0 = const(0x5A)
_GAS_WAIT_0 = const(0x64)
_CTRL_GAS_1 = const(0x71)
_CTRL_HUM = const(0x72)
_CTRL_MEAS = const(0x74)
_COEFFICIENTS_1 = const(0x8A)
_CHIP_ID = const(0xD0)
_RESET = const(0xE0)
_COEFFICIENTS_2 = const(0xE1)
_VARIANT = const(0xF0)

_BME68X = const(0x61)
_RESET_COMMAND = const(0xB6)
_RESET_MS = const(10)
_RUN_GAS_680 = const(0x10)
_RUN_GAS_688 = const(0x20)
_HUMIDITY_ONCE = const(0x01)
_FORCED_SHOT = const(0x41)  # temperature twice, no pressure, then back to sleep
_SHOT_MS = const(12)  # besides the heating: three conversions, switching, the gas and waking
_POLL_MS = const(10)
_POLLS = const(5)
_NEW_DATA = const(0x80)
_GAS_VALID = const(0x20)
_HEAT_STABLE = const(0x10)
# Not the measured temperature: a set point that followed the room would put steps in the ohms.
_AMBIENT_C = const(25)
# The BME680's corrections for each of its ranges, in thousandths.
_SPAN_ERRORS = (0, 0, 0, 0, 0, -10, 0, -8, 0, 0, -2, -5, 0, -10, 0, 0)
_GAIN_ERRORS = (0, 0, 0, 0, 1, 7, 0, -8, -1, 0, 0, 0, 0, 0, 0, 0)


class Driver(SensorChip):
    """Every sample runs the whole profile, since each step's ohms depend on the steps before."""

    _is_ready = False

    def measure(self) -> None:
        is_ready, self._is_ready = self._is_ready, False
        if not is_ready:  # a reset also ends a shot that an exception cut short
            self._set_up()
        self._fields = [self._shoot(step) for step in self.settings["heater"]]
        self.climate = self._climate(self._fields[0])  # before the heater has warmed the chip
        self._is_ready = True

    def read(self, number: int) -> float:
        high, low = struct.unpack_from("BB", self._fields[number], 15 if self._is_688 else 13)
        if not low & _GAS_VALID:
            raise BadReading(TIMEOUT)
        if not low & _HEAT_STABLE:
            raise BadReading(HEATER)
        above_middle, gas_range = (high << 2 | low >> 6) - 512, low & 0x0F
        if self._is_688:
            return 1e6 * (262144 >> gas_range) / (4096 + 3 * above_middle)
        span = (1340 + 5 * self._switching_error) * (1 + _SPAN_ERRORS[gas_range] / 1000)
        gain = (1 << gas_range) * (1 + _GAIN_ERRORS[gas_range] / 1000)
        return 8e6 / (gain * (1 + above_middle / span))

    def _set_up(self) -> None:
        if self._get(_CHIP_ID, 1)[0] != _BME68X:
            raise BadReading(MISSING)
        self._set(_RESET, _RESET_COMMAND)
        self.rig.pause(_RESET_MS)
        self._is_688 = self._get(_VARIANT, 1)[0] == 1
        t2, t3 = struct.unpack("<hb", self._get(_COEFFICIENTS_1, 3))
        block = self._get(_COEFFICIENTS_2, 14)
        h3, h4, h5, h6, h7, t1, gh2, gh1, gh3 = struct.unpack_from("<bbbBbHhbb", block, 3)
        h1, h2 = block[2] << 4 | block[1] & 0x0F, block[0] << 4 | block[1] >> 4
        heat_value, _, heat_range, _, error = struct.unpack("bBBBb", self._get(_HEATER_TRIM, 5))
        self._temperature_trim = t1, t2, t3
        self._humidity_trim = h1, h2, h3, h4, h5, h6, h7
        self._heater_trim = gh1, gh2, gh3, heat_value, heat_range >> 4 & 0x03
        self._switching_error = error >> 4

    def _shoot(self, step: dict) -> bytes:
        """Heat and measure once. All is set each time, in case the chip has lost power."""
        self._set(_RES_HEAT_0, self._heater_code(step["temperature_c"]))
        self._set(_GAS_WAIT_0, _duration_code(step["duration_ms"]))
        self._set(_CTRL_GAS_1, _RUN_GAS_688 if self._is_688 else _RUN_GAS_680)
        self._set(_CTRL_HUM, _HUMIDITY_ONCE)
        self._set(_CTRL_MEAS, _FORCED_SHOT)
        self.rig.pause(_SHOT_MS + step["duration_ms"])
        for _ in range(_POLLS):
            field = self._get(_FIELD, 17)
            if field[0] & _NEW_DATA:
                return field
            self.rig.pause(_POLL_MS)
        raise BadReading(TIMEOUT)

    def _heater_code(self, temperature_c: int) -> int:
        gh1, gh2, gh3, heat_value, heat_range = self._heater_trim
        per_degree = gh2 / 32768 * 0.0005 + 0.00235
        heater_ohm = (gh1 / 16 + 49) * (1 + per_degree * temperature_c) + gh3 / 1024 * _AMBIENT_C
        return int(3.4 * (heater_ohm * 4 / (4 + heat_range) / (1 + heat_value * 0.002) - 25))

    def _climate(self, field: bytes) -> "tuple[float, float]":
        t1, t2, t3 = self._temperature_trim
        rise = (field[5] << 12 | field[6] << 4 | field[7] >> 4) / 16384 - t1 / 1024
        celsius = (rise * t2 + rise * rise * t3 / 4) / 5120
        h1, h2, h3, h4, h5, h6, h7 = self._humidity_trim
        counts = (field[8] << 8 | field[9]) - h1 * 16 - h3 / 2 * celsius
        linear = counts * h2 / 262144 * (1 + (h4 / 16384 + h5 / 1048576 * celsius) * celsius)
        percent = linear + (h6 / 16384 + h7 / 2097152 * celsius) * linear * linear
        return celsius, min(100.0, max(0.0, percent))

    def _get(self, register: int, count: int) -> bytes:
        return self.rig.i2c.readfrom_mem(self.settings["address"], register, count)

    def _set(self, register: int, value: int) -> None:
        self.rig.i2c.writeto_mem(self.settings["address"], register, bytes((value,)))


def _duration_code(duration_ms: int) -> int:
    """Six bits of milliseconds, and above them the power of four that multiplies those."""
    power = 0
    while duration_ms >> 2 * power > 0x3F:
        power += 1
    return power << 6 | duration_ms >> 2 * power


if ON_HOST:
    from typing import Annotated

    from msgspec import Meta, Struct

    from enose_device.sensors import ChipSettings

    _BUS_BITS_PER_STEP = 330
    _CODE_S_PER_STEP = 0.004

    class HeaterStep(Struct, frozen=True, forbid_unknown_fields=True):
        temperature_c: Annotated[int, Meta(ge=100, le=400)]
        duration_ms: Annotated[int, Meta(ge=30, le=4032)]  # it takes up to 30 ms to get there

    class Settings(ChipSettings, frozen=True):
        heater: Annotated[tuple[HeaterStep, ...], Meta(min_length=1, max_length=64)]
        address: int = 0x77

        unit = "ohm"
        has_climate = True
        addresses = (0x76, 0x77)

        def inputs(self, microcontroller: "Any") -> range:
            return range(len(self.heater))

        def busy_s(self, readings: int, bus_hz: float) -> float:
            step_s = _SHOT_MS / 1000 + _CODE_S_PER_STEP + _BUS_BITS_PER_STEP / bus_hz
            return sum(step_s + step.duration_ms / 1000 for step in self.heater)
