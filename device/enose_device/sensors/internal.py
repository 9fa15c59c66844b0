"""The microcontroller's own 12-bit ADC. Its inputs are pin numbers.

Source: Espressif's table, in the arduino-esp32 manual, of what each ESP32 measures at 11 dB.

In a board file's [adcs]:
    own = { kind = "internal" }
"""

from enose_device.faults import FULL_SCALE, ZERO, BadReading
from enose_device.sensors import ON_HOST, SensorChip
from enose_shared.portable import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

_AVERAGED = const(8)  # single readings of these ADCs are noisy
_TOP_COUNT = const(65535)  # of `read_u16`
_COUNTS_PER_STEP = const(16)
_FULL_COUNTS = _TOP_COUNT - 4 * _COUNTS_PER_STEP
_ZERO_V = 0.02  # a grounded pin reads some millivolts of offset
_FIRST_ESP32_ZERO_V = 0.15  # where its range begins; that of the later ones begins at 0


class Driver(SensorChip):
    def __init__(self, settings: dict, rig: "Any") -> None:
        machine, chip = rig.machine, rig.config["chip"]
        self._machine = machine
        self._is_calibrated = chip.startswith("esp32")
        self._options = {"atten": machine.ADC.ATTN_11DB} if self._is_calibrated else {}
        self._zero_v = _FIRST_ESP32_ZERO_V if chip == "esp32" else _ZERO_V
        self._volts_per_count = settings["reference_v"] / _TOP_COUNT
        self._adc_of_pin: "dict[int, Any]" = {}

    def read(self, number: int) -> float:
        if number not in self._adc_of_pin:
            self._adc_of_pin[number] = self._machine.ADC(self._machine.Pin(number), **self._options)
        adc = self._adc_of_pin[number]
        counts = _mean(adc.read_u16)
        if counts >= _FULL_COUNTS:
            raise BadReading(FULL_SCALE)
        # An ESP32's counts only show saturation. Its volts come from the factory's calibration.
        volts = _mean(adc.read_uv) / 1e6 if self._is_calibrated else counts * self._volts_per_count
        if not counts or volts <= self._zero_v:
            raise BadReading(ZERO)
        return volts


def _mean(read: "Any") -> float:
    total = 0
    for _ in range(_AVERAGED):
        total += read()
    return total / _AVERAGED


if ON_HOST:
    from typing import Annotated

    from msgspec import Meta

    from enose_device.sensors import LOGIC_V, ChipSettings, Scale

    class Settings(ChipSettings, frozen=True):
        reference_v: Annotated[float, Meta(ge=2, le=3.6)] = LOGIC_V

        is_adc = True
        inputs_are_pins = True

        def inputs(self, microcontroller: "Any") -> "Collection[int]":
            return microcontroller.adc_pins

        @property
        def scale(self) -> Scale:
            return Scale(self.reference_v / _TOP_COUNT, _TOP_COUNT, _COUNTS_PER_STEP)
