"""A simulated nose that is left running in a room, while its baselines wander."""

import numpy as np

from enose.board.simulation.setups import simulated_config
from enose.datasets.recording import Dataset, Recording
from enose_shared.phases import STREAM
from enose_sim.rig import SimulatedRig
from enose_sim.smells import hint_for

CLEAN_AIR = "air"
SMELLS = ("coffee", "orange", "vinegar")


class Room:
    def __init__(self, seed, rate_hz, wander=0.3, humidity_swing_percent=20):
        config = simulated_config(rate_hz=rate_hz)
        weather = {"wander": wander, "humidity_swing_percent": humidity_swing_percent}
        self._rig = SimulatedRig(config | {"climate": "air", "weather": weather}, seed)
        self._rng = np.random.default_rng(seed)
        self.rate_hz = rate_hz
        self.channels = tuple(channel["name"] for channel in config["channels"])

    def training_set(self, days, sittings_a_day=2, minutes=4):
        """Each label thrice a sitting, once the sensors have settled in it."""
        recordings = []
        for day in range(days):
            for _ in range(sittings_a_day):
                for label in (CLEAN_AIR, *SMELLS) * 3:
                    rows = self._smell(label, minutes + 1)[round(60 * self.rate_hz) :]
                    recordings.append(self._recording(label, f"day {day}", rows))
                self._rig.skip(24 / sittings_a_day - 12 * (minutes + 1) / 60)
        return Dataset(self.channels, tuple(recordings), simulated=True)

    def run(self, days):
        """One unbroken recording, and for each sample its label and how long that has lasted.

        A smell comes after every 1 to 4 hours of clean air, and stays for 10 minutes or an hour.
        """
        blocks, labels = [], []
        while sum(map(len, blocks)) < days * 86_400 * self.rate_hz:
            smell = str(self._rng.choice(SMELLS)), self._rng.choice([10, 60])
            for label, minutes in (CLEAN_AIR, self._rng.uniform(60, 240)), smell:
                blocks.append(self._smell(label, minutes))
                labels += [label] * len(blocks[-1])
        lasted_s = np.concatenate([np.arange(len(block)) for block in blocks]) / self.rate_hz
        recording = self._recording("", None, np.concatenate(blocks))
        return Dataset(self.channels, (recording,), simulated=True), np.array(labels), lasted_s

    def _smell(self, label, minutes):
        """Samples x the gas channels and then the climate."""
        self._rig.present(None if label == CLEAN_AIR else hint_for(label))
        indices, values = range(len(self.channels)), [0.0] * len(self.channels)
        rows = []
        for _ in range(round(60 * minutes * self.rate_hz)):
            self._rig.read(indices, values)
            rows.append((*values, *self._rig.climate()))
        return np.array(rows)

    def _recording(self, label, group, rows):
        time_s, phase = np.arange(len(rows)) / self.rate_hz, np.full(len(rows), STREAM, np.uint8)
        return Recording(label, label, group, time_s, phase, rows[:, :-2], rows[:, -2:])
