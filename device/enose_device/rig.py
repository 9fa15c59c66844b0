"""The real hardware, set up from board.json: the sensor chips, the gas path, LED and button."""

import time

from enose_device.faults import FULL_SCALE, MISSING, SUPPLY, ZERO, BadReading, SensorFault
from enose_device.switches import Button, Output
from enose_shared.board_json import climate_chip, sensor_chips
from enose_shared.circuit import SHORTED_SHARE, sensor_ohm
from enose_shared.phases import EXPOSURE, STREAM

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from enose_device.sensors import SensorChip

_SUPPLY_TOLERANCE = 0.1


class _Input:
    """One value that a chip reads, and the latest reading of it."""

    def __init__(self, config: dict, chips: "dict[str, SensorChip]") -> None:
        self.name = config.get("name", SUPPLY)
        self.chip = chips[config["adc"]]
        self.number = config["input"]
        self.gain = config["gain"]
        self.supply_v = config["supply_v"]
        self.load_ohm = config.get("load_ohm")  # if it is the output of a measuring circuit
        self.value = 0.0


class Rig:
    """Drivers use its `machine`, `i2c` and `clock`, and `pause(ms)` for a long wait.

    Its `config` is there only while they are being made, since it takes 4 kB.
    """

    def __init__(self, config: dict, machine: "Any" = None, clock: "Any" = time) -> None:
        self.config = config
        self.machine = machine = machine or __import__("machine")
        self.clock = clock
        self.pause = clock.sleep_ms  # a sampler puts one here that serves the host meanwhile
        pins = config["pins"]
        # First of all, so that they are off even if the rest cannot be set up.
        self._pump = _output(machine, pins, "pump")
        self._valve = _output(machine, pins, "valve")
        self._led = _output(machine, pins, "led")
        button_pin = pins["button"]
        self._button = None if button_pin is None else Button(machine.Pin(button_pin), clock)

        self.i2c = _bus(machine, config["i2c"]) if config["i2c"] else None
        chips = {name: self._driver(settings) for name, settings in sensor_chips(config).items()}
        self._climate_chip = chips.get(climate_chip(config) or "")
        self._channels = [_Input(channel, chips) for channel in config["channels"]]
        monitor = config["supply_monitor"]
        self._monitor = _Input(monitor, chips) if monitor else None
        self._plan(())
        self.config = {}

    def _driver(self, settings: dict) -> "SensorChip":
        module = __import__("enose_device.sensors." + settings["kind"], None, None, ("Driver",))
        return module.Driver(settings, self)

    def read(self, indices: "Sequence[int]", values: "Any") -> None:
        """Set values[i] for each channel i in `indices`, or raise a SensorFault."""
        if indices != self._planned:
            self._plan(indices)
        self._convert()
        measured_v = self._measured_supply_v()
        for index in indices:
            channel = self._channels[index]
            if channel.load_ohm:
                supply_v = measured_v or channel.supply_v
                if channel.value >= supply_v * SHORTED_SHARE:
                    raise SensorFault(channel.name, FULL_SCALE)
                values[index] = sensor_ohm(channel.value, supply_v, channel.load_ohm)
            else:
                values[index] = channel.value

    def climate(self) -> "tuple[float, float] | None":
        """Degrees Celsius and percent relative humidity at the last `read`, if they are known."""
        return self._climate_chip.climate if self._climate_chip else None

    def set_phase(self, phase: int) -> None:
        """Run the pump: on the sample in exposure and in a stream, otherwise on clean air."""
        self._valve.set(phase in (EXPOSURE, STREAM))
        self._pump.set(True)

    def off(self) -> None:
        self._pump.set(False)
        self._valve.set(False)

    def led(self, on: bool) -> None:
        self._led.set(on)

    def button_pressed(self) -> bool:
        return self._button is not None and self._button.pressed()

    def _plan(self, indices: "Sequence[int]") -> None:
        """Deal the inputs into rounds, in each of which a chip converts at most one."""
        wanted = [self._channels[index] for index in indices]
        if self._monitor:
            wanted.append(self._monitor)
        rounds: "list[list[_Input]]" = [[]]
        dealt: "dict[SensorChip, int]" = {}
        for source in wanted:
            turn = dealt.get(source.chip, 0)
            dealt[source.chip] = turn + 1
            if turn == len(rounds):
                rounds.append([])
            rounds[turn].append(source)
        self._rounds = rounds
        self._only_for_climate = None if self._climate_chip in dealt else self._climate_chip
        self._planned = indices[:]

    def _convert(self) -> None:
        if self._only_for_climate:
            try:
                self._only_for_climate.measure()
            except (BadReading, OSError):  # which must not stop the gas sensors
                self._only_for_climate.climate = None
        try:
            for source in self._rounds[0]:  # which has each chip once
                source.chip.measure()
            for sources in self._rounds:
                for source in sources:
                    source.chip.start(source.number)
                for source in sources:
                    source.value = source.chip.read(source.number) * source.gain
        except (BadReading, OSError) as error:
            source.chip.climate = None
            code = error.args[0] if isinstance(error, BadReading) else MISSING
            if source is self._monitor and code in (ZERO, FULL_SCALE):
                code = SUPPLY
            raise SensorFault(source.name, code)

    def _measured_supply_v(self) -> "float | None":
        monitor = self._monitor
        if monitor is None:
            return None
        if abs(monitor.value - monitor.supply_v) > monitor.supply_v * _SUPPLY_TOLERANCE:
            raise SensorFault(monitor.name, SUPPLY)
        return monitor.value


def _output(machine: "Any", pins: dict, role: str) -> Output:
    pin = None if pins[role] is None else machine.Pin(pins[role])
    return Output(pin, role in pins["active_low"])


def _bus(machine: "Any", config: dict) -> "Any":
    sda, scl = machine.Pin(config["sda"]), machine.Pin(config["scl"])
    return machine.I2C(config["id"], sda=sda, scl=scl, freq=config["frequency_hz"])
