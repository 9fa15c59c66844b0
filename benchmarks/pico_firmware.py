"""The whole firmware on an emulated Pico: its heap, and eight channels at 20 Hz.

The board compiles the sources that `enose flash` sends, and reads modelled ADS1115s that run 10%
slow. Needs ENOSE_PICO_FIRMWARE.
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import enose
import enose_examples
from enose.board.messages import End, Hello, Sample, Verdict
from enose.features.catalogue import channel_features
from enose.features.plan import SniffPlan
from enose.hardware.board_file import load_board
from enose.hardware.budget import memory_budget
from enose.hardware.parts import Cycle
from enose.model.axes import Axes
from enose.model.deployment.budget import Budget, max_vectors
from enose.model.folder import read_model
from enose.model.options import MOST_FEATURES
from enose.model.pipeline import deploy
from enose_shared import protocol
from harness import Targets, data_folder

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.display import Ssd1306Model
from support.micropython_lib import driver_files
from support.models import fit
from support.pico import Pico
from support.pico_bench import Bench
from support.pico_firmware import Listener, installed_files

CYCLE = Cycle(baseline_s=2, exposure_s=4, recovery_s=2, warmup_s=0)
PROBE_PIN = 22
# An edge on a spare pin reports the heap from inside the running firmware.
HEAP_PROBE = f"""
import gc, machine
def report(pin):
    gc.collect()
    print("heap", gc.mem_alloc(), "bytes")
machine.Pin({PROBE_PIN}, machine.Pin.IN).irq(report, machine.Pin.IRQ_RISING)
"""


class RunningBoard:
    def __init__(self, board, deployed, app=None):
        self.board = board
        files = installed_files(board, deployed, app=app) | driver_files()
        self.pico = Pico(files | {"boot.py": HEAP_PROBE})
        self.read_at_us = []  # when the first channel was read
        Bench(self.pico, board, self._sensor_ohm, adc_speed=0.9).chips[0x3C] = Ssd1306Model()
        self.listener = Listener(self.pico)
        hello = self.listener.next(Hello)
        assert hello.model_id == deployed.model_id and not hello.faults, hello

    def _sensor_ohm(self, channel):
        if channel == 0:
            self.read_at_us.append(self.pico.now_us)
        return 20_000 + 8000 * math.sin(self.pico.now_us / 1e6 + channel)

    def start(self, command, **fields):
        self.listener.command(command, settle=False, **fields)
        self.pico.advance(0.2)
        self.read_at_us.clear()

    def heap_kb(self):
        for level in (False, True):
            self.pico.mcu.gpio[PROBE_PIN].set_input_value(level)
        return int(self.pico.read_until(b" bytes").split()[-2]) / 1000

    def check_pace(self, targets, name):
        """Counts readings at the converter, so it does not rest on the firmware's own word."""
        period_us = 1e6 / self.board.rate_hz
        times_us = np.array(self.read_at_us)
        offsets_us = times_us - period_us * np.arange(len(times_us))
        missed = max(0, round((np.median(offsets_us[-9:]) - np.median(offsets_us[:9])) / period_us))
        print(
            f"     {name}: {len(times_us)} samples, at most {np.ptp(offsets_us) / 1000:.1f} ms late"
        )
        targets.at_most(f"{name}, missed samples", missed, 0)


def default_model():
    with tempfile.TemporaryDirectory() as folder:
        enose.import_files([data_folder() / "wine"], Path(folder, "wine"), preset="wine")
        enose.train(Path(folder, "wine"), Path(folder, "model"))
        return read_model(Path(folder, "model")).deployed


def largest_model(board):
    """As many features, on all channels, as the budget holds beside ten prototypes a class."""
    rng = np.random.default_rng(0)
    lengths_s = CYCLE.baseline_s, CYCLE.exposure_s, CYCLE.recovery_s
    plan = SniffPlan("cycle", board.channel_names, board.rate_hz, *lengths_s)
    features = [f"{c}.{feature}" for c in plan.channels for feature in channel_features(plan)]
    names = rng.choice(features, MOST_FEATURES, replace=False).tolist()
    budget = Budget(memory_budget().ram_bytes, plan)
    while (rows := max_vectors("knn", names, Axes(5, 5, 5), list("012345"), budget)) < 60:
        names.pop()
    values = rng.normal(size=(rows, len(names)))
    return deploy(fit(values, np.arange(rows) % 6, names=names, project=True), plan)


def check_heap(targets, name, running, deployed):
    shape = f"{deployed.kind}, {deployed.n_vectors} vectors, {len(deployed.features)} features"
    print(f"     {name}: {shape}, reckoned at {deployed.heap_bytes / 1000:.1f} kB")
    targets.at_most(f"heap of the firmware and {name}", running.heap_kb(), 100, " kB")


def main():
    targets = Targets()
    deployed = default_model()
    running = RunningBoard(load_board("argwo-6mq"), deployed)
    running.start(protocol.CLASSIFY)
    running.pico.advance(1)
    check_heap(targets, "the default wine model", running, deployed)

    board = replace(load_board("reference"), cycle=CYCLE)
    deployed = largest_model(board)
    running = RunningBoard(board, deployed)
    running.start(protocol.CLASSIFY)
    running.listener.next(Verdict)
    running.pico.advance(1)
    running.check_pace(targets, "classifying 8 channels at 20 Hz, through a verdict")
    check_heap(targets, "the largest model", running, deployed)

    running.start(protocol.RECORD, cycles=1)
    end = running.listener.next(End)
    running.check_pace(targets, "recording 8 channels at 20 Hz")
    received = sum(isinstance(message, Sample) for message in running.listener.heard)
    targets.check(
        f"the host got {received} of 160 samples", received == 160 and end == End(True, 0)
    )

    running.start(protocol.RECORD, cycles=1)
    running.pico.mcu.usb_ctrl.write_delay_microseconds = 60e6  # the host stops reading
    running.pico.advance(4)
    running.check_pace(targets, "recording for a host that does not read")

    running = RunningBoard(board, deployed, Path(enose_examples.__file__).with_name("display.py"))
    running.start(protocol.CLASSIFY)
    running.listener.next(Verdict)
    running.pico.advance(1)
    running.check_pace(targets, "classifying with the display example on the sensors' bus")
    check_heap(targets, "the largest model with that app", running, deployed)
    targets.exit()


if __name__ == "__main__":
    main()
