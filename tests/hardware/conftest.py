import json
import os
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

from enose.hardware.board_file import load_board

ROOT = Path(__file__).parents[2]
PRELUDE = """
import json, sys
from enose_device.faults import SensorFault
from enose_device.rig import Rig
from enose_shared import phases
from modelled_machine import Machine

config = json.load(sys.stdin)
machine = Machine(config)
clock, chips, volts = machine.clock, machine.bus.chips, machine.volts
rig = Rig(config, machine, clock)

def read(indices=None):
    values = [None] * len(config["channels"])
    try:
        rig.read(indices or list(range(len(values))), values)
    except SensorFault as fault:
        return fault.channel + " " + fault.code
    return values

def gas_path():
    return [machine.pins[14].value(), machine.pins[15].value()]
"""


@pytest.fixture
def on_board(micropython):
    """Runs code beside a rig, and returns what it left in `result`."""

    def run(*code, board="reference"):
        """`board` is a board's name or file, or the text of a board.json."""
        is_json = str(board).startswith("{")
        script = "\n".join([PRELUDE, *map(dedent, code), "print(json.dumps(result))"])
        folders = (ROOT / "device", ROOT / "shared", ROOT / "tests/support")
        done = subprocess.run(
            [micropython, "-c", script],
            input=board if is_json else load_board(board).to_device_json().decode(),
            env={"MICROPYPATH": os.pathsep.join(map(str, folders))},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run
