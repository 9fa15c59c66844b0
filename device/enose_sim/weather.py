"""What changes over hours and weeks: the room's air, and each sensor's level in clean air."""

from math import pi, sin

from enose_sim.dice import Dice

USUAL_TEMPERATURE_C = 22
USUAL_HUMIDITY_PERCENT = 45
COOLING_C_PER_PERCENT = 0.2  # a room is at its dampest when it is coolest
SPELL_DAYS = (4, 20)  # the shortest and longest period of a slow change


class Weather:
    """Humidity swings daily by so many points each way, and half as much again over days.

    Each sensor's baseline wanders by up to the share `wander` each way.
    """

    def __init__(self, seed: int, wander: float = 0, humidity_swing_percent: float = 0) -> None:
        self._seed = seed
        self._wander = wander
        self._swing_percent = humidity_swing_percent
        self._spells: "dict[str | None, list[tuple[float, float]]]" = {}

    def climate(self, hours: float) -> "tuple[float, float]":
        """Degrees Celsius and percent relative humidity."""
        swing = sin(2 * pi * hours / 24) + self._slow_change(None, hours) / 2
        excess_percent = self._swing_percent * swing
        return (
            USUAL_TEMPERATURE_C - COOLING_C_PER_PERCENT * excess_percent,
            min(100, max(0, USUAL_HUMIDITY_PERCENT + excess_percent)),
        )

    def baseline_factor(self, sensor: str, hours: float) -> float:
        return 1 + self._wander * self._slow_change(sensor, hours) if self._wander else 1

    def _slow_change(self, sensor: "str | None", hours: float) -> float:
        """From -1 to 1: two waves of their own lengths, so that no day repeats another."""
        if sensor not in self._spells:
            dice = Dice("spells", sensor, self._seed)
            self._spells[sensor] = [(dice.uniform(*SPELL_DAYS), dice.uniform()) for _ in range(2)]
        spells = self._spells[sensor]
        return sum(sin(2 * pi * (hours / 24 / days + turn)) for days, turn in spells) / len(spells)
