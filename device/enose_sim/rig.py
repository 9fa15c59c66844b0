"""Simulated metal-oxide sensors, in place of `enose_device.rig.Rig`."""

from math import exp

from enose_device.faults import FULL_SCALE, ZERO, SensorFault
from enose_shared.board_json import climate_chip
from enose_shared.circuit import sensor_ohm
from enose_sim.dice import Dice
from enose_sim.smells import FAMILIES, mixture_of
from enose_sim.weather import USUAL_HUMIDITY_PERCENT, Weather

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

# Standard deviations, as shares of the value.
NOISE = 0.002
DAY_BASELINE = 0.06
DAY_SENSITIVITY = 0.05
SNIFF_STRENGTH = 0.15
SNIFF_MIXTURE = 0.06
DRIFT_PER_HOUR = 0.03
DRIFT_HOURS = 6  # after which it has run its course
HUMIDITY_SWING_PERCENT = 10  # on a board that measures it
WEATHER_STEP_S = 10
USUAL_AMOUNT = 100  # of a smell at its usual strength, in any unit
MODULE_LOAD_OHM = 22e3  # inside a module that gives volts


class Sensor:
    """Its resistance falls as a power of the gas it feels, and it feels every family a little."""

    def __init__(self, name: str, seed: int, day: int, period_s: float) -> None:
        make, today = Dice("sensor", name, seed), Dice("day", name, seed, day)
        self.name = name
        self.clean_ohm = make.uniform(10e3, 60e3) * exp(DAY_BASELINE * today.bell())
        self.drift_per_hour = DRIFT_PER_HOUR * today.bell()
        gain = 4 * exp(DAY_SENSITIVITY * today.bell())
        self.sensitivities = [gain * (0.02 + make.uniform() ** 3) for _ in range(FAMILIES)]
        self.power = make.uniform(0.45, 0.7)
        self.rise = 1 - exp(-period_s / make.uniform(1.5, 4))
        self.recovery = 1 - exp(-period_s / make.uniform(3, 6))
        self.fall_per_percent = make.uniform(0.003, 0.01)  # of humidity
        self.ratio = self.target = 1.0  # of the resistance to that in clean air
        self.weathered = 1.0

    def feel(self, mixture: "Sequence[float]") -> None:
        load = sum(share * gain for share, gain in zip(mixture, self.sensitivities))
        self.target = (1 + load) ** -self.power


class IdleRig:
    """The parts that a simulation has no use for."""

    def off(self) -> None:
        pass

    def led(self, on: bool) -> None:
        pass

    def climate(self) -> "tuple[float, float] | None":
        return None


class SimulatedRig(IdleRig):
    """Time is counted in readings, so the data does not depend on when a host asks for it.

    A channel is the twin of the one in board.json: it has its unit, and the steps of its ADC.
    `config["weather"]` may give the arguments of a `Weather`.
    """

    def __init__(self, config: dict, seed: int, broken: "str | None" = None) -> None:
        self._channels = config["channels"]
        self._period_s = 1 / config["rate_hz"]
        self._seed = seed
        self._broken = broken
        self._has_climate = climate_chip(config) is not None
        usual = {"humidity_swing_percent": HUMIDITY_SWING_PERCENT * self._has_climate}
        self._weather = Weather(seed, **config.get("weather", usual))
        self.button = False
        self.restart(0, 0)

    def restart(self, day: int, job: int) -> None:
        """Clean sensors, as they are on this day after this many jobs."""
        names = [channel["name"] for channel in self._channels]
        self._sensors = [Sensor(name, self._seed, day, self._period_s) for name in names]
        self._dice = Dice("noise", self._seed, day, job)
        self._began_hours = 24 * (day + Dice("hour", self._seed, day).uniform())
        self._hours = 0.0
        self.skip(job / 60)

    def skip(self, hours: float) -> None:
        """Let time pass with no readings."""
        self._hours += hours
        self._next_weather_hours = self._hours + WEATHER_STEP_S / 3600
        now_hours = self._began_hours + self._hours
        self._climate = self._weather.climate(now_hours)
        excess_percent = self._climate[1] - USUAL_HUMIDITY_PERCENT
        for sensor in self._sensors:
            wandered = self._weather.baseline_factor(sensor.name, now_hours)
            sensor.weathered = wandered * exp(-sensor.fall_per_percent * excess_percent)

    def climate(self) -> "tuple[float, float] | None":
        return self._climate if self._has_climate else None

    def present(self, hint: "int | None", amount: "float | None" = None) -> None:
        """Bring a smell to the sensors, or with None clean air."""
        mixture = [0.0] * FAMILIES
        if hint is not None:
            strength = exp(SNIFF_STRENGTH * self._dice.bell())
            if amount is not None:
                strength = max(amount, 0) / USUAL_AMOUNT
            mixture = [
                share * strength * exp(SNIFF_MIXTURE * self._dice.bell())
                for share in mixture_of(hint)
            ]
        for sensor in self._sensors:
            sensor.feel(mixture)

    def read(self, indices: "Sequence[int]", values: "Any") -> None:
        self._hours += self._period_s / 3600
        if self._hours >= self._next_weather_hours:
            self.skip(0)
        hours, bell = min(self._hours, DRIFT_HOURS), self._dice.bell
        for sensor in self._sensors:
            gap = sensor.target - sensor.ratio
            sensor.ratio += gap * (sensor.rise if gap < 0 else sensor.recovery)
        for index in indices:
            sensor = self._sensors[index]
            if sensor.name == self._broken:
                raise SensorFault(sensor.name, ZERO)
            ohm = sensor.clean_ohm * sensor.ratio * (1 + sensor.drift_per_hour * hours)
            values[index] = _as_read(
                ohm * sensor.weathered * (1 + NOISE * bell()), self._channels[index]
            )

    def button_pressed(self) -> bool:
        pressed, self.button = self.button, False
        return pressed


def _as_read(ohm: float, channel: dict) -> float:
    """What the channel's chip makes of a resistance."""
    supply_steps = channel.get("supply_steps")
    if not supply_steps:
        return round(ohm)
    load_ohm = channel["load_ohm"] or MODULE_LOAD_OHM
    steps = round(supply_steps * load_ohm / (ohm + load_ohm))
    if not 0 < steps < supply_steps:
        raise SensorFault(channel["name"], FULL_SCALE if steps else ZERO)
    if channel["load_ohm"]:
        return sensor_ohm(steps, supply_steps, load_ohm)
    return channel["supply_v"] * steps / supply_steps
