"""A sensor chip is one new file: it is found, checked, read and simulated with no other change."""

import subprocess
import sys

DRIVER = """
from enose_device.sensors import ON_HOST, SensorChip

class Driver(SensorChip):
    def read(self, number):
        return self.settings["per_count"] * (400 + number)

if ON_HOST:
    from enose_device.sensors import ChipSettings

    class Settings(ChipSettings, frozen=True):
        per_count: float = 1.0
        unit = "ppm"

        def inputs(self, microcontroller):
            return range(2)
"""
BOARD = """
name = "new"
chip = "pico"
adcs.a = {{ kind = "made_up", {key} = 2.5 }}
channels = [{{ name = "CO2", sensor = "made up", adc = "a", input = 1 }}]
"""
PROGRAM = """
import json, types
import enose_device.sensors
enose_device.sensors.__path__.append(".")
from enose.errors import EnoseError
from enose.hardware.board_file import load_board
from enose.hardware.sensor_chips import unused_files
from enose_device.rig import Rig
from enose_sim.rig import SimulatedRig

config, real, simulated = json.loads(load_board("good.toml").to_device_json()), [0], [0]
Rig(config, object(), types.SimpleNamespace(sleep_ms=None)).read([0], real)
SimulatedRig(config, 0).read([0], simulated)
left_out = "made_up" in str(unused_files(config))
print(real[0], config["channels"][0]["unit"], simulated[0] > 0, left_out)
try:
    load_board("bad.toml")
except EnoseError as error:
    print(error)
"""


def test_a_new_file_is_all_that_a_chip_needs(tmp_path):
    (tmp_path / "made_up.py").write_text(DRIVER)
    (tmp_path / "good.toml").write_text(BOARD.format(key="per_count"))
    (tmp_path / "bad.toml").write_text(BOARD.format(key="percount"))
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True)
    reading, refusal = printed.splitlines()
    assert reading == "1002.5 ppm True False"
    assert "Did you mean `per_count`?" in refusal
