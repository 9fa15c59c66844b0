"""From capture to a verdict with a modelled BME688, on real Pico firmware."""

import numpy as np
import pytest

import enose
from enose.board.messages import End, Hello, Sample, Verdict
from enose.datasets.recording import Dataset
from enose.hardware.board_file import load_board
from enose.model.folder import read_model
from enose_shared import protocol
from support.flashable import recordings_in
from support.pico import Pico
from support.pico_bench import Bench
from support.pico_firmware import Listener, installed_files

BOARD = """
name = "quick"
chip = "pico"
rate_hz = 4
cycle = { baseline_s = 0.5, exposure_s = 1.5, recovery_s = 0, warmup_s = 0 }
i2c = { sda = 4, scl = 5 }
pins = { pump = 14, valve = 15 }
channels = [
  { name = "cool", sensor = "BME688", adc = "bme", input = 0 },
  { name = "hot", sensor = "BME688", adc = "bme", input = 1 },
]
[adcs.bme]
kind = "bme68x"
heater = [{ temperature_c = 200, duration_ms = 40 }, { temperature_c = 380, duration_ms = 40 }]
"""
CLEAN_OHM = (900e3, 60e3)
SHARES_IN_GAS = {"coffee": (0.4, 0.9), "mint": (0.8, 0.5)}


class Nose:
    def __init__(self, board, deployed=None):
        self.smell = "coffee"
        self._noise = np.random.default_rng(deployed is None)
        pico = Pico(installed_files(board, deployed, compiled=True))
        self._bench = Bench(pico, board, self._ohm)
        self.listener = Listener(pico)
        self.hello = self.listener.next(Hello)

    def _ohm(self, step):
        share = SHARES_IN_GAS[self.smell][step] if self._bench.is_high("valve") else 1
        return CLEAN_OHM[step] * share * self._noise.normal(1, 0.005)

    def capture(self, smell, cycles):
        self.smell = smell
        self.listener.heard.clear()
        self.listener.command(protocol.RECORD, cycles=cycles, settle=False)
        for _ in range(cycles):
            self.listener.next(End)
        return recordings_in(self.listener.heard, smell)

    def verdict(self, smell):
        self.smell = smell
        self.listener.command(protocol.CLASSIFY, cycles=1, settle=False)
        return self.listener.next(Verdict)


def test_a_bme688_goes_from_capture_to_a_verdict(micropython, tmp_path):
    (tmp_path / "quick.toml").write_text(BOARD)
    board = load_board(tmp_path / "quick.toml")
    nose = Nose(board)
    assert nose.hello.units == ("ohm", "ohm")
    recordings = nose.capture("coffee", 5) + nose.capture("mint", 5)
    sample = next(message for message in nose.listener.heard if isinstance(message, Sample))
    assert sample.values == pytest.approx(CLEAN_OHM, rel=0.03)
    assert 15 < sample.climate[0] < 35

    enose.train(Dataset(nose.hello.channels, tuple(recordings)), tmp_path / "model")
    nose = Nose(board, read_model(tmp_path / "model").deployed)
    assert [nose.verdict(smell).nearest for smell in ("mint", "coffee")] == ["mint", "coffee"]
