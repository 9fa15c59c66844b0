"""Capture from our firmware, on the simulated board and through a faulty cable."""

import json
import os
import select
import subprocess
import sys
import time

import numpy as np
import pytest

from enose.board.capture import capture
from enose.board.serial_port import open_port, read_waiting
from enose.board.simulator import SMELLS, SimulatedBoard
from enose.datasets.editing import read_chosen
from enose.datasets.index import read_index
from enose.datasets.store import open_dataset
from enose_shared import protocol
from support.printing_board import UNPLUG, PrintingBoard

needs_pty = pytest.mark.skipif(os.name != "posix", reason="needs a pty")


@pytest.fixture
def board():
    with SimulatedBoard(seed=1) as board:
        yield board


@pytest.fixture(scope="module")
def clean_sniff(tmp_path_factory):
    """The first sniff of the same board through a sound cable."""
    out = tmp_path_factory.mktemp("clean") / "data"
    with SimulatedBoard(seed=1) as board:
        capture(board.port, out, SMELLS[0], 1)
    return open_dataset(out).recordings[0]


class Cable(PrintingBoard):
    """Passes a board's frames on, and in place of the nth recorded sample `spoil(n, frame)`."""

    def __init__(self, port, board, *spoilers, deaf_s=0):
        super().__init__(port, *(lambda spoil=spoil: self._frames(spoil) for spoil in spoilers))
        self._board = board
        self._deaf_s = deaf_s
        self._serial = None

    def heard(self, data):
        if self._serial:
            self._serial.write(data)
        return data

    def _frames(self, spoil):
        if self._deaf_s:
            self._board.reset()
            yield from (b"\xff\x00ets Jun  8 2016\r\n", self._deaf_s)
        unfinished, samples = b"", 0
        with open_port(self._board.port) as self._serial:
            try:
                while True:
                    *frames, unfinished = (unfinished + read_waiting(self._serial)).split(b"\n")
                    for frame in frames:
                        if frame.startswith(b"$S,") and frame.split(b",")[2] != b"0":
                            samples += 1
                            yield spoil(samples - 1, frame + b"\n")
                        else:
                            yield frame + b"\n"
                    yield b""
            finally:
                self._serial = None


def sound(_, frame):
    return frame


def test_an_unattended_session_adds_shuffled_sniffs_under_one_group(enose, board, tmp_path):
    out = tmp_path / "data"
    labels = [word for smell in SMELLS[:3] for word in ("--label", smell)]
    options = ("--port", board.port, "--out", out, "--json")
    facts = json.loads(enose("capture", *options, *labels, "--cycles", 2, "--seed", 0).stdout)
    assert facts["labels"] == dict.fromkeys(SMELLS[:3], 2)
    assert facts["simulated"]
    assert facts["groups"] == {facts["group"]: 6}
    recordings = open_dataset(out).recordings
    assert [recording.label for recording in recordings] != list(SMELLS[:3]) * 2
    cycle, rate_hz = board.config["cycle"], board.config["rate_hz"]
    due = [round(cycle[f"{name}_s"] * rate_hz) for name in ("baseline", "exposure", "recovery")]
    assert all(np.bincount(recording.phase).tolist() == due for recording in recordings)

    facts = json.loads(enose("capture", *options, "--label", "new", "--cycles", 1).stdout)
    assert sorted(facts["groups"].values()) == [1, 6]


def test_a_stream(board, tmp_path):
    facts = capture(board.port, tmp_path / "data", "air", seconds=3)
    assert (facts["kind"], facts["samples"]) == ("streams", 3 * board.config["rate_hz"])


def test_a_board_with_no_cycle_records_streams(tmp_path):
    with SimulatedBoard(mode="window") as board:
        facts = capture(board.port, tmp_path / "data", "air", 2)
    assert (facts["kind"], facts["recordings"]) == ("streams", 2)


def test_a_broken_sensor_is_named_and_nothing_is_stored(enose, tmp_path, board):
    broken = board.config["channels"][1]["name"]
    with SimulatedBoard(broken=broken) as faulty:
        options = ("--port", faulty.port, "--out", tmp_path / "data", "--label", "a")
        assert f"Error: Sensor {broken}" in enose("capture", *options, status=2).stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("option", [("--baseline", 5), ("--channels", "1-2")])
def test_options_for_foreign_boards_are_not_ignored(enose, board, tmp_path, option):
    options = ("--port", board.port, "--out", tmp_path / "data", "--label", "a", *option)
    assert option[0] in enose("capture", *options, status=2).stderr


@needs_pty
def test_dropped_repeated_and_corrupt_frames_and_a_banner(enose, board, clean_sniff, tmp_path):
    def spoil(sample, frame):
        flipped = frame[:30] + (b"1" if frame[30:31] == b"0" else b"0") + frame[31:]
        noisy = b"\xff\x00ets Jun  8 2016\r\n\xff\x00" + frame
        return {10: b"", 20: frame * 2, 30: flipped, 40: noisy}.get(sample, frame)

    with Cable(tmp_path / "tty", board, spoil) as cable:
        options = ("--port", cable.port, "--out", tmp_path / "data", "--label", SMELLS[0])
        assert ", 2 lost" in enose("capture", *options, "--cycles", 1).stderr
    (recording,) = open_dataset(tmp_path / "data").recordings
    assert np.array_equal(recording.values, np.delete(clean_sniff.values, [10, 30], axis=0))
    assert np.array_equal(recording.time_s, np.delete(clean_sniff.time_s, [10, 30]))


@needs_pty
def test_a_sniff_with_too_many_gaps_is_not_trained_on(board, tmp_path):
    with Cable(tmp_path / "tty", board, lambda n, frame: frame if n % 10 else b"") as cable:
        facts = capture(cable.port, tmp_path / "data", "a", 1)
    assert (facts["recordings"], facts["gaps"]) == (0, 1)


@needs_pty
def test_opening_resets_the_board_which_ignores_input_for_2_s(board, clean_sniff, tmp_path):
    with Cable(tmp_path / "tty", board, sound, deaf_s=2) as cable:
        facts = capture(cable.port, tmp_path / "data", SMELLS[0], 1)
    assert (facts["samples"], facts["missed_samples"]) == (len(clean_sniff.time_s), 0)
    assert open_dataset(tmp_path / "data").recordings[0].time_s[0] == 0


@needs_pty
def test_a_pulled_cable(board, clean_sniff, tmp_path):
    out = tmp_path / "data"
    with Cable(tmp_path / "tty", board, lambda n, f: UNPLUG if n == 50 else f, sound) as cable:
        facts = capture(cable.port, out, SMELLS[0], 2)
    assert (facts["recordings"], facts["cut"]) == (2, 1)
    cut = read_chosen(out, [1]).recordings[0]
    assert np.array_equal(cut.values, clean_sniff.values[:50])


@needs_pty
def test_a_fault_in_mid_sniff_is_named_and_the_sniff_is_taken_again(board, tmp_path):
    channel = board.config["channels"][0]["name"]

    def spoil(sample, frame):
        sequence, recording = map(int, frame.split(b",")[1:3])
        end = {"recording": recording, "samples": 15, "complete": False}
        return {
            15: protocol.encode(protocol.END, sequence, end),
            16: protocol.encode(protocol.FAULT, sequence, {"code": "zero", "channel": channel}),
        }.get(sample, frame)

    with Cable(tmp_path / "tty", board, spoil) as cable:
        facts = capture(cable.port, tmp_path / "data", "a", 1)
    assert (facts["recordings"], facts["cut"]) == (1, 1)
    assert channel in facts["warnings"][0]


@needs_pty
def test_a_restart_in_mid_sniff(tmp_path):
    def spoil(sample, frame):
        if sample == 20:
            board.reset()
        return frame

    with SimulatedBoard(speed=30) as board, Cable(tmp_path / "tty", board, spoil) as cable:
        capture(cable.port, tmp_path / "data", "a", 1, settle_s=0)
    assert [entry.status for entry in read_index(tmp_path / "data")] == ["cut", "ok"]


@needs_pty
def test_on_a_terminal_several_labels_wait_for_enter(board, tmp_path):
    def read_until(text):
        shown, give_up_s = b"", time.monotonic() + 120
        while text.encode() not in shown:
            assert time.monotonic() < give_up_s, shown
            if select.select([keyboard], [], [], 0.1)[0]:
                shown += os.read(keyboard, 4096)
        return shown.decode(errors="replace")

    out = tmp_path / "data"
    keyboard, terminal = os.openpty()
    options = ["--port", board.port, "--out", str(out), "--cycles", "1", "--no-shuffle"]
    options += ["--label", "[b]one", "--label", "two"]
    command = [sys.executable, "-c", "from enose.cli.main import main; main()", "capture", *options]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, env=environment, **streams) as process:
        try:
            assert "[b]one (1 of 2)" in read_until("press Enter")
            assert not (out / "index.csv").exists()
            os.write(keyboard, b"\n")
            read_until("samples")
            read_until("press Enter")
            assert len(read_index(out)) == 1
            os.write(keyboard, b"\n")
            read_until("Next: enose train")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    assert [entry.label for entry in read_index(out)] == ["[b]one", "two"]
